// <notify-picker>: a combobox that searches as she types, and holds one value or many.

import { Control } from "./control.js";
import { el, iconButton } from "./dom.js";
import { debounce, getJson, post } from "./http.js";
import { gettext, interpolate } from "./texts.js";

const MAX_NAMED = 500;
let made = 0;

class Picker extends Control {
  #id = `w-picker-${++made}`;
  #values = [];
  #known = new Map(); // An option by its value, or null for a value that the app lacks.
  #options = [];
  #active = -1;
  #isTyping = false;
  #search = null;
  #input = null;
  #chips = el("span", { class: "w-chips" });
  #list = el("ul", { role: "listbox", id: this.#id });
  #note = el("p", { class: "w-hint", role: "status" });
  #popup = el("div", { class: "w-popup", hidden: true }, this.#list, this.#note);
  #clear = iconButton("close", gettext("Clear"), () => this.#remove(this.#values[0]));

  get #isMany() {
    return this.hasAttribute("many");
  }

  get #isFree() {
    return this.hasAttribute("free");
  }

  get #url() {
    const kind = this.getAttribute("kind");
    return kind && this.app ? `/admin/widgets/options/${kind}/?app=${this.app}` : null;
  }

  get value() {
    return this.#isMany ? [...this.#values] : (this.#values[0] ?? "");
  }

  set value(given) {
    this.read([given ?? []].flat());
    this.refresh();
  }

  read(values) {
    this.#values = values.map(String).filter(Boolean);
  }

  posted() {
    return [this.value].flat();
  }

  focus() {
    this.#input?.focus();
  }

  appChanged() {
    this.#known.clear();
    this.draw();
  }

  beforeSubmit() {
    this.#settle();
  }

  draw() {
    if (!this.#input) this.#build();
    this.#show();
    this.#name();
  }

  #build() {
    const canSearch = this.hasAttribute("kind");
    const searchSoon = debounce(() => this.#isTyping && this.#find(), 150);
    this.#input = el("input", {
      type: "text",
      id: this.getAttribute("input-id"),
      autocomplete: "off",
      placeholder: this.getAttribute("placeholder") ?? (canSearch ? gettext("Search…") : gettext("Type, then press Enter")),
      "aria-label": this.label || null,
      "aria-invalid": this.getAttribute("invalid"),
      ...(canSearch && { role: "combobox", "aria-autocomplete": "list", "aria-expanded": "false", "aria-controls": this.#id }),
      oninput: () => {
        this.#isTyping = true;
        this.#search?.abort();
        this.#offer([], gettext("Searching…")); // Else Enter would pick a match of older text.
        searchSoon();
      },
      onfocus: () => this.#input.select(),
      onkeydown: (event) => this.#onKey(event),
      onblur: () => this.#settle(),
    });
    const onclick = ({ target }) => {
      if (target.closest("button")) return;
      this.focus();
      if (this.#popup.hidden) this.#find();
    };
    this.#list.ariaLabel = this.label || gettext("Choices");
    this.#popup.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus.
    this.body.append(el("div", { class: "w-input w-picker", onclick }, this.#chips, this.#input, this.#clear), this.#popup);
  }

  #labelOf(value) {
    const option = this.#known.get(value);
    if (option === null && !this.#isFree) return interpolate(gettext("%(name)s (not found)"), { name: value });
    return option?.label ?? value;
  }

  #show() {
    this.#clear.hidden = this.#isMany || !this.#values.length;
    if (this.#isMany) this.#chips.replaceChildren(...this.#values.map((value) => this.#chip(value)));
    else if (!this.#isTyping) this.#input.value = this.#values.length ? this.#labelOf(this.#values[0]) : "";
  }

  #chip(value) {
    const name = this.#labelOf(value);
    const remove = iconButton("close", interpolate(gettext("Remove %(name)s"), { name }), () => this.#remove(value));
    return el("span", { class: "w-chip", title: this.#known.get(value)?.hint || null }, name, remove);
  }

  /** Asks for the names of values that came without one. */
  async #name() {
    const url = this.#url;
    const unnamed = this.#values.filter((value) => !this.#known.has(value)).slice(0, MAX_NAMED);
    if (!url || !unnamed.length) return;
    const answer = await post(url, new URLSearchParams(unnamed.map((value) => ["value", value]))).catch(() => null);
    if (!answer || url !== this.#url) return; // The values stand in for their names.
    for (const value of unnamed) this.#known.set(value, null);
    for (const option of answer.options) this.#known.set(option.value, option);
    this.#show();
  }

  get #typed() {
    return this.#isTyping ? this.#input.value.trim() : "";
  }

  async #find() {
    if (!this.#url) return this.#offer([], gettext("Choose an app first."));
    this.#search?.abort();
    const { signal } = (this.#search = new AbortController());
    const typed = this.#typed;
    try {
      const { options, has_more: hasMore } = await getJson(this.#url, { q: typed }, { signal });
      for (const option of options) this.#known.set(option.value, option);
      const offered = options.filter(({ value }) => !this.#isMany || !this.#values.includes(value));
      if (this.#isFree && typed && !options.some(({ value }) => value === typed)) {
        offered.push({ value: typed, label: interpolate(gettext("Use “%(name)s”"), { name: typed }) });
      }
      const none = typed ? gettext("Nothing matches") : gettext("There is nothing to choose.");
      this.#offer(offered, hasMore ? gettext("There are more. Type to narrow the list.") : offered.length ? "" : none);
      if (typed && offered.length) this.#activate(0);
    } catch (error) {
      if (!signal.aborted) this.#offer([], error.message);
    }
  }

  #offer(options, note) {
    if (!this.hasAttribute("kind")) return;
    this.#options = options;
    this.#list.replaceChildren(...options.map(({ value, label, hint }, index) => el(
      "li",
      { role: "option", id: `${this.#id}-${index}`, onclick: () => this.#pick(value) },
      el("span", {}, label), hint ? el("small", {}, hint) : null,
    )));
    this.#list.hidden = !options.length;
    this.#note.textContent = note;
    this.#popup.hidden = !options.length && !note;
    this.#input.ariaExpanded = String(options.length > 0);
    this.#activate(-1);
  }

  #activate(index) {
    this.#active = index;
    [...this.#list.children].forEach((item, at) => (item.ariaSelected = String(at === index)));
    const item = this.#list.children[index];
    item?.scrollIntoView({ block: "nearest" });
    if (item) this.#input.setAttribute("aria-activedescendant", item.id);
    else this.#input.removeAttribute("aria-activedescendant");
  }

  #onKey(event) {
    const count = this.#options.length;
    if (event.isComposing) return; // Enter and the arrows belong to the input method.
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      if (!count) this.#find();
      else this.#activate((event.key === "ArrowDown" ? this.#active + 1 : Math.max(this.#active, 0) + count - 1) % count);
    } else if (event.key === "Enter") {
      if (this.#active >= 0) this.#pick(this.#options[this.#active].value);
      else if (this.#isFree) this.#settle();
    } else if (event.key === "Escape" && !this.#popup.hidden) {
      event.stopPropagation();
      this.#close();
    } else if (event.key === "Backspace" && this.#isMany && !this.#input.value && this.#values.length) {
      this.#remove(this.#values.at(-1));
    } else return;
    event.preventDefault();
  }

  /** Decides what becomes of text that was typed and not picked. */
  #settle() {
    const typed = this.#typed;
    const same = this.#options.filter(({ value, label }) => [value, label].includes(typed));
    if (typed && same.length === 1) this.#pick(same[0].value);
    else if (typed && this.#isFree) this.#pick(typed);
    else if (this.#isTyping && !typed && !this.#isMany) this.#set([]);
    else this.#close();
  }

  #pick(value) {
    this.#set(this.#isMany ? [...new Set([...this.#values, value])] : [value]);
  }

  #remove(value) {
    this.#set(this.#values.filter((each) => each !== value));
    this.focus();
  }

  #set(values) {
    this.#values = values;
    this.#close();
    if (this.#isMany) this.#show();
    this.changed();
  }

  #close() {
    this.#search?.abort();
    this.#isTyping = false;
    this.#offer([], "");
    // Chips are left alone: a click on one of their buttons may be what took the focus.
    if (this.#isMany) this.#input.value = "";
    else this.#show();
  }
}

customElements.define("notify-picker", Picker);
