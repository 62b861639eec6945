// The note at the foot of the panel: what was just done, with its undo, or what could not be saved.

import { el, redraw } from "./dom.js";
import { snoozedUntil } from "./snooze.js";

const WARNING_MS = 4_000;
const DONE = { deleted: "didDelete", archived: "didArchive", readAll: "didReadAll" };

export class Toast {
  element = el("div", { class: "toast", role: "alert" });
  #store;
  #host;
  #warning = null;
  #timer;
  #drawn = [];

  constructor(store, host) {
    this.#store = store;
    this.#host = host;
  }

  warn({ code }) {
    this.#warning = code === "SNOOZE_AFTER_EXPIRY" ? "snoozeExpires" : "notSaved";
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#warning = null;
      this.draw();
    }, WARNING_MS);
    this.draw();
  }

  draw() {
    const { undo } = this.#store.getSnapshot();
    const strings = this.#host.strings();
    if (undo && undo !== this.#drawn[0]) this.#warning = null;
    const shown = [undo, this.#warning, strings];
    // An alert is read aloud again each time that it is drawn.
    if (shown.every((part, index) => part === this.#drawn[index])) return;
    this.#drawn = shown;
    const hadFocus = this.element.matches(":focus-within");
    redraw(this.element, this.#warning ? strings[this.#warning] : undo && this.#offer(undo, strings));
    if (hadFocus && !this.element.matches(":focus-within")) this.element.parentElement.focus();
  }

  #offer({ kind, until }, strings) {
    return [
      el("span", {}, kind === "snoozed" ? snoozedUntil(until, strings) : strings[DONE[kind]]),
      el("button", { "data-focus": "undo", onclick: () => this.#store.undo() }, strings.undo),
    ];
  }
}
