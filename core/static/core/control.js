// What the custom elements share: their app, their hidden inputs, and telling of a change.

import { el } from "./dom.js";

/** A number that JavaScript would round is kept as it was written. */
export function parseExactly(text) {
  return JSON.parse(text, (_, value, context) => {
    const isRounded = typeof value === "number" && context && String(value) !== context.source;
    return isRounded ? JSON.rawJSON(context.source) : value;
  });
}

export const isNumber = (value) => typeof value === "number" || Boolean(JSON.isRawJSON?.(value));
export const asText = (value) => (isNumber(value) ? JSON.stringify(value) : String(value ?? ""));

/** Undefined if the text is no number. */
export function asNumber(text) {
  const isPlain = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d{1,2})?$/i.test(text.trim());
  return isPlain ? parseExactly(text.trim()) : undefined;
}

/** A subclass has `value`, `read(texts)`, `posted()` and `draw()`. */
export class Control extends HTMLElement {
  #inputs = el("span", { hidden: true });
  #listening = null;
  body = el("div");
  isStarted = false;

  get label() {
    return this.getAttribute("label") ?? "";
  }

  get app() {
    const chooser = this.closest("form")?.querySelector("[name=app]");
    return this.getAttribute("app") || chooser?.value || this.closest("[data-app]")?.dataset.app || "";
  }

  connectedCallback() {
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    const form = this.closest("form");
    form?.addEventListener("change", ({ target }) => target.name === "app" && this.appChanged(), { signal });
    form?.addEventListener("submit", (event) => this.beforeSubmit(event), { signal, capture: true });
    if (this.isStarted) return;

    const given = [...this.querySelectorAll("input[type=hidden]")].map((input) => input.value);
    if (given.length) this.read(given);
    if (Object.hasOwn(this, "value")) {
      // It was set before this module had loaded, and hides the accessor.
      const early = this.value;
      delete this.value;
      this.value = early;
    }
    this.isStarted = true;
    // Only the element as a whole reports changes, once its value is right.
    for (const name of ["input", "change"]) this.body.addEventListener(name, (event) => event.stopPropagation());
    this.body.inert = this.hasAttribute("disabled");
    this.replaceChildren(this.#inputs, this.body);
    this.refresh();
  }

  disconnectedCallback() {
    this.#listening.abort();
  }

  appChanged() {}

  beforeSubmit() {}

  refresh() {
    if (!this.isStarted) return;
    this.#store();
    this.draw();
  }

  changed() {
    this.#store();
    this.dispatchEvent(new Event("change", { bubbles: true }));
  }

  #store() {
    const name = this.getAttribute("name");
    const values = name ? this.posted() : [];
    this.#inputs.replaceChildren(...values.map((value) => el("input", { type: "hidden", name, value })));
  }
}
