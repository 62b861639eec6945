// The times that a message can be snoozed until, and the buttons that offer them.

import { el } from "./dom.js";

const HOUR_MS = 60 * 60 * 1000;
const MORNING_HOUR = 9;

const TIMES = {
  snoozeHour: () => new Date(Date.now() + HOUR_MS),
  snoozeTomorrow: () => morningAfter(1),
  snoozeWeek: () => morningAfter((8 - new Date().getDay()) % 7 || 7), // The next Monday.
};

function morningAfter(days) {
  const time = new Date();
  time.setDate(time.getDate() + days);
  time.setHours(MORNING_HOUR, 0, 0, 0);
  return time;
}

/** A button for each time. One that the message would not live to see is disabled. */
export function snoozeChoices({ expires_at }, strings, snooze) {
  const buttons = Object.entries(TIMES).map(([name, time]) => {
    const disabled = Boolean(expires_at) && time() >= new Date(expires_at);
    const when = name !== "snoozeHour" && el("span", { class: "hint" }, ` ${dayAndTime(time(), strings)}`);
    return el("button", { class: "button", disabled, onclick: () => snooze(time()) }, strings[name], when);
  });
  return el(
    "div",
    { class: "snoozing", role: "group", tabindex: "-1", "aria-label": strings.snooze },
    buttons,
    buttons.some(({ disabled }) => disabled) && el("p", { class: "hint" }, strings.snoozeExpires),
  );
}

export function snoozedUntil(time, strings) {
  return strings.snoozedUntil(dayAndTime(time, strings));
}

function dayAndTime(time, strings) {
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = { weekday: "short", month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
  return new Date(time).toLocaleString(strings.locale, parts);
}
