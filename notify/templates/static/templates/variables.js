// <notify-variables>: puts a variable at the caret of the box that had the focus last.

import { el, icon } from "../core/dom.js";
import { debounce, getJson } from "../core/http.js";
import { gettext, interpolate } from "../core/texts.js";
import { appOf, button, labelled, onEnter } from "./shared.js";

const BOXES = "[data-takes-variables], trix-editor";
const PATH = /^[\p{L}_][\p{L}\p{N}_]*(\.[\p{L}_][\p{L}\p{N}_]*)*$/u;
const MAX_DEPTH = 4;
const BUILT_IN = [
  ["recipient.name", gettext("Their name")],
  ["recipient.email", gettext("Their email address")],
  ["recipient.phone", gettext("Their phone number")],
  ["recipient.id", gettext("Their id")],
  ["brand.name", gettext("Your brand’s name")],
  ["unsubscribe_url", gettext("The link to unsubscribe")],
  ["view_url", gettext("The link to the public copy")],
];

/** The dotted names of sample data. */
export function pathsOf(values, depth = 1) {
  return Object.entries(values).flatMap(([name, value]) => {
    const nests = value?.constructor === Object && depth < MAX_DEPTH;
    return nests ? pathsOf(value, depth + 1).map((path) => `${name}.${path}`) : [name];
  });
}

/** A name that is no identifier, such as `first name`, goes in brackets. */
function expressionOf(path) {
  const [first, ...rest] = path.split(".");
  return first + rest.map((name) => (PATH.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`)).join("");
}

function tagOf(path, fallback) {
  // Some people lack an attribute, and their message must not fail for it.
  const isOptional = fallback || path.startsWith("recipient.attributes.");
  return `{{ ${expressionOf(path)}${isOptional ? ` | default(${JSON.stringify(fallback)})` : ""} }}`;
}

class Variables extends HTMLElement {
  #box = null;
  #opener = null;
  #panel = null;
  #asked = 0;

  get #scope() {
    return document.getElementById(this.getAttribute("for")) ?? this.closest(".e-block");
  }

  connectedCallback() {
    if (this.#opener) return;
    const words = gettext("Insert a variable");
    const isCompact = this.hasAttribute("compact");
    this.#opener = el(
      "button",
      { type: "button", class: isCompact ? "w-icon-button" : "w-add", title: words, "aria-label": words, "aria-expanded": "false" },
      icon("data_object"), isCompact ? null : words,
    );
    this.#opener.addEventListener("click", () => (this.#panel ? this.#close() : this.#open()));
    this.append(this.#opener);
    this.#scope?.addEventListener("focusin", ({ target }) => {
      if (target.matches(BOXES)) this.#box = target;
    });
    for (const name of ["input", "change"]) this.addEventListener(name, (event) => event.stopPropagation());
    this.addEventListener("focusout", ({ relatedTarget }) => this.contains(relatedTarget) || this.#close());
    this.addEventListener("keydown", (event) => this.#onKey(event));
  }

  #open() {
    const list = el("div", { class: "e-choices" });
    const search = el("input", { class: "w-input", autocomplete: "off" });
    const fallback = onEnter(el("input", { class: "w-input", autocomplete: "off" }));
    const fill = (attributes = []) => list.replaceChildren(...this.#choices(search.value.trim(), attributes).map(
      ([path, label]) => button([el("span", {}, label), el("code", {}, path)], () => this.#insert(tagOf(path, fallback.value)), ""),
    ));
    const addAttributes = async () => {
      const number = ++this.#asked;
      const attributes = await this.#attributes(search.value.trim());
      if (number === this.#asked && attributes.length && !list.contains(document.activeElement)) fill(attributes);
    };
    const addSoon = debounce(addAttributes, 200);
    search.addEventListener("input", () => (fill(), addSoon()));
    onEnter(search, () => list.firstElementChild?.click());
    this.#panel = el(
      "div",
      { class: "e-popup", role: "group", tabindex: -1, "aria-label": gettext("Variables") },
      labelled(gettext("Find a variable"), search), labelled(gettext("If it is empty, show"), fallback), list,
    );
    this.append(this.#panel);
    const { left, right } = this.#panel.getBoundingClientRect();
    this.#panel.style.translate = `${Math.max(8 - left, Math.min(0, innerWidth - 8 - right))}px`;
    this.#opener.ariaExpanded = "true";
    fill();
    addAttributes();
    search.focus();
  }

  async #attributes(text) {
    const app = appOf(this);
    if (!app) return [];
    // Without an answer, the other variables can still be picked.
    const answer = await getJson("/admin/widgets/options/attributes/", { app, q: text }).catch(() => null);
    return (answer?.options ?? []).map(({ value }) => [`recipient.attributes.${value}`, value]);
  }

  #choices(text, attributes) {
    const names = new Set();
    for (let holder = this; holder; holder = holder.parentElement) {
      for (const name of holder.variables ?? []) names.add(name);
    }
    const own = [...names].filter((name) => PATH.test(name.split(".")[0])).map((name) => [name, name.replaceAll(/[._]/g, " ")]);
    const all = [BUILT_IN[0], ...own, ...BUILT_IN.slice(1), ...attributes];
    const found = all.filter((choice) => choice.join(" ").toLowerCase().includes(text.toLowerCase()));
    const isNew = PATH.test(text) && !all.some(([path]) => path === text);
    return isNew ? [...found, [text, interpolate(gettext("“%(name)s” of the send’s data"), { name: text })]] : found;
  }

  #insert(tag) {
    const isUsable = (box) => box?.checkVisibility() && !box.readOnly;
    const box = isUsable(this.#box) ? this.#box : [...this.#scope.querySelectorAll(BOXES)].find(isUsable);
    this.#close();
    if (!box) return this.#opener.focus();
    if (box.editor) {
      box.restoreCaret();
      box.editor.recordUndoEntry("Variable");
      box.editor.insertString(tag);
    } else {
      box.focus();
      box.setRangeText(tag, box.selectionStart, box.selectionEnd, "end");
      box.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }

  #onKey(event) {
    if (!this.#panel || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      const stops = [...this.#panel.querySelectorAll("input, button")];
      stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    } else if (event.key === "Escape") {
      this.#opener.focus();
      this.#close();
    } else return;
    event.preventDefault();
  }

  #close() {
    const panel = this.#panel;
    this.#panel = null; // First, since removing it moves the focus, which comes here again.
    panel?.remove();
    this.#opener.ariaExpanded = "false";
  }
}

customElements.define("notify-variables", Variables);
