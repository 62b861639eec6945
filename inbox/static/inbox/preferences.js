// The preferences panel. Each control saves by itself, and sends only what it changed.

import { el, notice, redraw, spinner } from "./dom.js";

const BUILT_IN_TYPES = ["general", "broadcast"];
const USUAL_QUIET_HOURS = { start: "22:00", end: "07:00" };
const USUAL_DIGEST = { at: "09:00", weekdays: ["mon"] };
const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

export class PreferencesPanel {
  element = el("div", { class: "scroller settings" });
  #source;
  #host;
  #drawn = [];
  #offersBroadcasts = false;
  /** Quiet hours that start when they end. They stay on screen, unsaved, until one time is changed. */
  #equalHours = null;

  constructor(source, host) {
    this.#source = source;
    this.#host = host;
  }

  get #strings() {
    return this.#host.strings();
  }

  draw() {
    const { preferences, status } = this.#source.getSnapshot();
    const shown = [preferences ?? status, this.#strings];
    if (shown.every((part, index) => part === this.#drawn[index])) return;
    // A redraw would take the cursor out of a time that is being typed.
    if (this.element.querySelector('[type="time"]:focus')) return;
    this.#drawn = shown;
    this.#redraw();
  }

  #redraw() {
    const strings = this.#strings;
    const { preferences, status } = this.#source.getSnapshot();
    if (!preferences) {
      const retry = el("button", { class: "button", onclick: () => this.#source.refresh() }, strings.retry);
      return redraw(this.element, status === "failed" ? notice("alert", strings.failed, retry) : spinner(strings));
    }
    const { types, topics, broadcasts } = preferences.available;
    const everything = { code: "*", name: strings.everything, enabled: preferences.types["*"]?.enabled ?? true };
    const lists = topics.map((topic) => this.#topic(topic));
    this.#offersBroadcasts ||= !broadcasts; // It stays once it is on, so that a slip can be undone.
    if (this.#offersBroadcasts) lists.push(this.#broadcasts(broadcasts));
    const hint = preferences.tenant ? `${strings.inTenant} ${strings.typesHint}` : strings.typesHint;
    redraw(
      this.element,
      group(strings.types, hint, [everything, ...types].map((type) => this.#type(type))),
      lists.length && group(strings.topics, null, lists),
      group(strings.quietHours, null, [this.#quietHours(preferences)]),
    );
  }

  #type({ code, name, channels = [], optional_channels = [], selected_channels, enabled, mandatory, ...more }) {
    if (name === code && BUILT_IN_TYPES.includes(code)) name = this.#strings.builtInTypes[code];
    if (mandatory) {
      const note = el("span", { class: "hint" }, this.#strings.mandatory);
      return el("div", { class: "setting" }, el("div", { class: "line" }, el("span", {}, name), note));
    }
    const save = (change) => this.#save({ types: { [code]: change } });
    const selected = new Set(selected_channels);
    const channelChip = (channel) =>
      chip(`${code}/${channel}`, this.#strings.channels[channel] ?? channel, selected.has(channel), (on) =>
        this.#save({ channels: [{ type: code, channel, enabled: on }] }),
      );
    const offered = [...new Set([...channels, ...optional_channels])].filter((channel) => channel !== "in_app");
    const chips = enabled ? offered.map(channelChip) : [];
    // A type that is off still reaches the inbox, so it can be muted too.
    if (code !== "*") chips.push(chip(`${code}/muted`, this.#strings.mute, more.muted, (muted) => save({ muted })));
    return el(
      "div",
      { class: "setting", role: "group", "aria-label": name },
      toggle(`type/${code}`, name, enabled, (on) => save({ enabled: on })),
      chips.length && el("div", { class: "chips" }, chips),
      enabled && more.offers_digest && this.#digest(code, more.digest),
    );
  }

  #digest(code, current) {
    const strings = this.#strings;
    const shown = { frequency: "usual", ...USUAL_DIGEST, timezone: browserZone(), ...current };
    const save = (change) => {
      const { frequency, at, weekdays, timezone } = Object.assign(shown, change);
      const digest = {
        usual: null,
        at_once: { frequency },
        daily: { frequency, at, timezone },
        weekly: { frequency, at, timezone, weekdays },
      }[frequency];
      this.#save({ types: { [code]: { digest } } });
    };
    const radio = { type: "radio", name: `${code}/digest` };
    const frequencies = Object.entries(strings.frequencies).map(([frequency, label]) =>
      chip(`${code}/${frequency}`, label, frequency === shown.frequency, () => save({ frequency }), radio),
    );
    const dayNames = new Intl.DateTimeFormat(strings.locale, { weekday: "short" });
    const dayChip = (day, index) => {
      const label = dayNames.format(new Date(2024, 0, 1 + index)); // That year began on a Monday.
      return chip(`${code}/${day}`, label, shown.weekdays.includes(day), (on) => {
        const weekdays = WEEKDAYS.filter((each) => (each === day ? on : shown.weekdays.includes(each)));
        if (weekdays.length) save({ weekdays });
        else this.#redraw(); // The last day stays.
      });
    };
    const onchange = ({ target }) => target.value && save({ at: target.value });
    const time = el("label", {}, strings.digestAt, timeInput(`${code}/at`, shown.at, onchange));
    const choice = el("div", { class: "chips", role: "radiogroup", "aria-label": strings.digest }, frequencies);
    return el(
      "div",
      {},
      el("div", { class: "times" }, el("span", { class: "hint" }, strings.digest)),
      choice,
      shown.frequency === "weekly" && el("div", { class: "chips" }, WEEKDAYS.map(dayChip)),
      current?.at && el("div", { class: "times" }, time),
      current?.at && this.#zone(code, current.timezone, (timezone) => save({ timezone })),
    );
  }

  #topic({ code, name, subscribed }) {
    const save = (on) => this.#save({ topics: { [code]: on } });
    return el("div", { class: "setting" }, toggle(`topic/${code}`, name, subscribed, save));
  }

  #broadcasts(checked) {
    const save = (on) => this.#save({ broadcasts: on });
    return el("div", { class: "setting" }, toggle("broadcasts", this.#strings.broadcasts, checked, save));
  }

  #quietHours({ quiet_hours: current, timezone: usualZone }) {
    const strings = this.#strings;
    const hours = { ...(current ?? { ...USUAL_QUIET_HOURS, timezone: browserZone() }), ...this.#equalHours };
    const problem = el("p", { class: "problem", "aria-live": "assertive" }, this.#equalHours && strings.equalTimes);
    const save = (change) => {
      const { start, end } = Object.assign(hours, change);
      this.#equalHours = start.slice(0, 5) === end.slice(0, 5) ? { start, end } : null;
      problem.textContent = this.#equalHours ? strings.equalTimes : "";
      if (!this.#equalHours) this.#save({ quiet_hours: { ...hours } });
    };
    const time = (edge, label) => {
      const onchange = ({ target }) => target.value && save({ [edge]: target.value });
      return el("label", {}, label, timeInput(`quiet/${edge}`, hours[edge], onchange));
    };
    const turn = (on) => {
      this.#equalHours = null;
      this.#save({ quiet_hours: on ? hours : null });
    };
    return el(
      "div",
      { class: "setting" },
      toggle("quiet", strings.quietHoursHint, Boolean(current), turn, `${strings.quietHours}: ${strings.quietHoursHint}`),
      current && [
        el("div", { class: "times" }, time("start", strings.from), time("end", strings.until)),
        problem,
        this.#zone("quiet", current.timezone ?? usualZone, (timezone) => save({ timezone })),
      ],
    );
  }

  /** Names the zone that a time is in, and offers the browser's if that is another. */
  #zone(key, zone, save) {
    const strings = this.#strings;
    const here = browserZone();
    const button = { class: "button", "data-focus": `${key}/zone`, onclick: () => save(here) };
    return el(
      "div",
      { class: "times" },
      zone && el("span", { class: "hint" }, strings.timeZone(zone)),
      zone !== here && el("button", button, strings.useTimeZone(here)),
    );
  }

  async #save(change) {
    if (await this.#source.update(change)) this.#host.say(this.#strings.saved);
    else this.#redraw();
  }
}

function group(title, hint, settings) {
  return el("section", {}, el("h3", {}, title), hint && el("p", { class: "hint" }, hint), settings);
}

function browserZone() {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

function timeInput(key, time, onchange) {
  return el("input", { type: "time", value: time.slice(0, 5), "data-focus": key, onchange });
}

function chip(key, label, checked, save, kind = { type: "checkbox" }) {
  const onchange = ({ target }) => save(target.checked);
  return el("label", { class: "chip" }, el("input", { ...kind, checked, "data-focus": key, onchange }), label);
}

function toggle(key, label, checked, save, spoken) {
  const onchange = ({ target }) => save(target.checked);
  const box = el("input", { type: "checkbox", role: "switch", "aria-label": spoken, checked, "data-focus": key, onchange });
  return el("label", { class: "line" }, el("span", {}, label), box);
}
