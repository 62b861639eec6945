// The choice between blocks, MJML and HTML, with the editor of each. Only the chosen one is saved.

import { el } from "../core/dom.js";
import { post } from "../core/http.js";
import { gettext } from "../core/texts.js";
import "./blocks.js";
import { appOf, button, newId, press, segments } from "./shared.js";

const LABELS = { none: gettext("From the body"), blocks: gettext("Blocks"), mjml: "MJML", html: "HTML", source: gettext("Text or HTML") };

export class Markup {
  element = el("div", { class: "e-stack", id: newId() });
  #state = { mode: "none", drafts: {} };
  #note = el("p", { class: "e-note", role: "status" });
  #boxes = {};
  #modes;
  #tabs;
  #variables;
  #converter;
  #blocks;
  #onchange;

  /** `modes` are the names of the fields that may hold it, and `none` if it may be left out. */
  constructor({ modes, kind, isReadOnly, onchange }) {
    this.#modes = modes;
    this.#onchange = onchange;
    this.#tabs = segments(gettext("Design"), modes.map((mode) => [mode, LABELS[mode]]), (mode) => this.#choose(mode));
    this.#blocks = el("notify-blocks", { readonly: isReadOnly, layout: kind === "layout", "no-starters": kind !== "template" });
    this.#blocks.addEventListener("input", () => this.#keep("blocks", this.#blocks.value));
    for (const mode of modes.filter((each) => !["none", "blocks"].includes(each))) {
      const attributes = { class: "w-input source", rows: 16, spellcheck: "false", readonly: isReadOnly, "data-takes-variables": true };
      this.#boxes[mode] = el("textarea", { ...attributes, "aria-label": LABELS[mode], oninput: ({ target }) => this.#keep(mode, target.value) });
    }
    for (const tab of this.#tabs.children) tab.disabled = isReadOnly;
    this.#variables = el("notify-variables", { for: this.element.id });
    this.#converter = button(gettext("Start from the HTML of the blocks"), () => this.#convert(kind), "w-add");
    this.isReadOnly = isReadOnly;
    this.element.append(el("div", { class: "e-bar" }, this.#tabs, this.#variables), this.#note, this.#converter, this.#blocks, ...Object.values(this.#boxes));
  }

  /** What `show` takes. It keeps the drafts of every mode, until the page is left. */
  stateOf(fields, usual = this.#modes[0]) {
    const written = this.#modes.filter((mode) => fields[mode]?.length);
    return { mode: written[0] ?? usual, drafts: Object.fromEntries(written.map((mode) => [mode, fields[mode]])) };
  }

  show(state, modes = this.#modes) {
    this.#state = state;
    for (const tab of this.#tabs.children) tab.hidden = !modes.includes(tab.value);
    this.#blocks.value = state.drafts.blocks ?? [];
    for (const [mode, box] of Object.entries(this.#boxes)) box.value = state.drafts[mode] ?? "";
    this.#draw();
  }

  /** The one field that is written, or none. */
  get fields() {
    const { mode, drafts } = this.#state;
    return drafts[mode]?.length ? { [mode]: drafts[mode] } : {};
  }

  #choose(mode) {
    this.#state.mode = mode;
    this.#keep(mode, this.#state.drafts[mode]);
  }

  #keep(mode, draft) {
    this.#state.drafts[mode] = draft;
    this.#draw();
    this.#onchange();
  }

  #draw() {
    const { mode, drafts } = this.#state;
    press(this.#tabs, mode);
    this.#blocks.hidden = mode !== "blocks";
    for (const [each, box] of Object.entries(this.#boxes)) box.hidden = each !== mode;
    this.#variables.hidden = this.isReadOnly || !(mode in this.#boxes);
    const left = this.#modes.find((each) => each !== mode && drafts[each]?.length);
    this.#converter.hidden = !(["html", "source"].includes(mode) && drafts.blocks?.length && !drafts[mode]);
    const words = left === "blocks"
      ? gettext("Saving this replaces the blocks, and it cannot be turned back into blocks. Until then, “Blocks” brings them back.")
      : gettext("Only the design that is chosen here is saved. What you wrote in another is dropped then.");
    if (this.#note.textContent !== (left ? words : "")) this.#note.textContent = left ? words : "";
  }

  async #convert(kind) {
    const state = this.#state;
    const { mode } = state;
    try {
      const body = { app: appOf(this.element), kind, blocks: this.#blocks.value };
      const { html } = await post("/admin/templates/template/blocks-html/", body);
      if (state !== this.#state || state.drafts[mode]) return;
      this.#boxes[mode].value = html;
      this.#keep(mode, html);
      this.#boxes[mode].focus();
    } catch (error) {
      this.#note.textContent = error.message;
    }
  }
}
