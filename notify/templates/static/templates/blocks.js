// <notify-blocks>: an email as a list of blocks. The cards in the page are the list's only copy.

import { el, icon, iconButton } from "../core/dom.js";
import { gettext, interpolate } from "../core/texts.js";
import { KINDS, previewable } from "./block-kinds.js";
import { makeDraggable, nextPlace } from "./block-moves.js";
import { adopt, appOf, button } from "./shared.js";
import { STARTERS } from "./starters.js";
import "./variables.js";

const MAX_BLOCKS = 200;
const MAX_COLUMNS = 3;
const WITH_VARIABLES = ["heading", "text", "image", "button"];

const listsOf = (card) => [...card.querySelectorAll(".e-list")];

function blocksIn(list) {
  return [...list.children].map((card) =>
    card.block.type === "columns" ? { ...card.block, columns: listsOf(card).map(blocksIn) } : { ...card.block },
  );
}

class Blocks extends HTMLElement {
  #list = el("div", { class: "e-list" });
  #input = el("input", { type: "hidden" });
  #status = el("p", { class: "e-status", role: "status" });
  #starters = null;
  #adder = null;
  #given = null; // A value that was set before the element was in the page.

  get value() {
    return this.#adder ? blocksIn(this.#list) : (this.#given ?? []);
  }

  set value(blocks) {
    this.#given = structuredClone(blocks ?? []);
    if (!this.#adder) return;
    this.#list.replaceChildren(...this.#given.map((block) => this.#card(block)));
    this.#status.replaceChildren();
    this.#refresh();
  }

  /** Less what is not finished, which a preview would refuse. */
  get previewValue() {
    return previewable(this.value);
  }

  get #isReadOnly() {
    return this.hasAttribute("readonly");
  }

  connectedCallback() {
    if (this.#adder) return;
    adopt(this, "value");
    this.#starters = this.#starterChoices();
    this.#adder = this.#palette(this.#list);
    const body = el("fieldset", { disabled: this.#isReadOnly, "aria-label": gettext("Blocks") }, this.#starters, this.#list, this.#adder);
    // Only the element as a whole reports changes, once its value is right.
    for (const name of ["input", "change"]) body.addEventListener(name, (event) => event.stopPropagation());
    this.#input.name = this.getAttribute("name") ?? "";
    this.replaceChildren(this.#input, body, this.#status);
    this.value = this.#given ?? JSON.parse(this.getAttribute("value") || "[]");
  }

  #starterChoices() {
    const start = (blocks) => {
      this.value = blocks;
      this.#changed();
      this.#list.querySelector(".e-handle").focus();
    };
    const choices = STARTERS.map(({ label, about, blocks }) => {
      const sketch = el("span", { class: "e-sketch" }, blocks.map(({ type }) => el("i", { class: `is-${type}` })));
      return button([sketch, el("strong", {}, label), el("span", { class: "w-hint" }, about)], () => start(blocks), "");
    });
    return el("div", { class: "e-starters", role: "group", "aria-label": gettext("Starters") }, choices);
  }

  #palette(list) {
    const isTop = list === this.#list;
    const isOff = { content: !this.hasAttribute("layout"), partial: this.hasAttribute("no-partials") };
    const offered = Object.entries(KINDS).filter(([type, kind]) => (isTop || !kind.isTopOnly) && !isOff[type]);
    const buttons = offered.map(([type, kind]) => {
      const words = interpolate(gettext("Add: %(kind)s"), { kind: kind.label });
      const add = () => this.#add({ type, ...structuredClone(kind.start) }, list);
      if (!isTop) return iconButton(kind.icon, words, add);
      return el("button", { type: "button", class: "w-button", "aria-label": words, onclick: add }, icon(kind.icon), kind.label);
    });
    return el("div", { class: "e-palette", hidden: this.#isReadOnly }, el("span", { class: "w-hint" }, gettext("Add")), buttons);
  }

  #card(block) {
    const kind = KINDS[block.type];
    const card = Object.assign(el("div", { class: "e-block", role: "group" }), { block });
    const set = (name, value) => {
      block[name] = value;
      this.#changed();
    };
    const fields = block.type === "columns" ? this.#columns(block) : kind.fields?.(block, set, this.#isReadOnly, appOf(this));
    card.append(this.#header(card), el("div", { class: "e-stack" }, fields), el("p", { class: "e-lack" }));
    return card;
  }

  #header(card) {
    const { type } = card.block;
    const step = (by) => this.#move(card, nextPlace(this.#list, card, by));
    const handle = iconButton("drag_indicator", gettext("Drag, or move with the arrow keys"));
    handle.classList.add("e-handle");
    handle.addEventListener("keydown", (event) => {
      const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!by) return;
      event.preventDefault();
      step(by);
    });
    makeDraggable(handle, this.#list, card, (place) => this.#move(card, place));
    const copy = () => {
      const block = blocksIn(card.parentElement)[[...card.parentElement.children].indexOf(card)];
      this.#add(block, card.parentElement, card.nextElementSibling);
    };
    const actions = [
      WITH_VARIABLES.includes(type) && el("notify-variables", { compact: true }),
      iconButton("arrow_upward", gettext("Move up"), () => step(-1)),
      iconButton("arrow_downward", gettext("Move down"), () => step(1)),
      iconButton("content_copy", gettext("Duplicate"), copy),
      iconButton("delete", gettext("Remove"), () => this.#remove(card)),
    ];
    return el("div", { class: "e-header" }, handle, el("strong"), this.#isReadOnly ? null : actions);
  }

  #columns(block) {
    const column = (blocks) => {
      const list = el("div", { class: "e-list" }, blocks.map((each) => this.#card(each)));
      return el("div", { class: "e-column", role: "group" }, el("span", { class: "w-hint" }), list, this.#palette(list));
    };
    const all = el("div", { class: "e-stack" }, block.columns.map(column));
    const words = () => (all.children.length < MAX_COLUMNS ? gettext("Add a third column") : gettext("Go back to two columns"));
    const toggle = button(words(), () => {
      if (all.children.length < MAX_COLUMNS) all.append(column([]));
      else {
        const [, second, third] = listsOf(all);
        second.append(...third.children);
        all.lastElementChild.remove();
      }
      toggle.textContent = words();
      this.#changed();
    }, "w-add");
    return [all, this.#isReadOnly ? null : toggle];
  }

  #add(block, list, before = null) {
    if (this.#list.querySelectorAll(".e-block").length >= MAX_BLOCKS) {
      return this.#status.replaceChildren(interpolate(gettext("There may be at most %(count)s blocks."), { count: MAX_BLOCKS }));
    }
    const card = list.insertBefore(this.#card(block), before);
    this.#changed();
    this.#status.replaceChildren();
    const fields = [...card.children[1].querySelectorAll("input, trix-editor, .w-button")];
    (fields.find((each) => each.checkVisibility()) ?? card.querySelector(".e-handle")).focus();
  }

  #move(card, place) {
    if (!place) return;
    const focused = document.activeElement;
    place.list.insertBefore(card, place.before);
    if (card.contains(focused)) focused.focus();
    this.#changed();
    const where = [card.parentElement.closest(".e-column")?.ariaLabel, card.ariaLabel].filter(Boolean).join(", ");
    this.#status.replaceChildren(interpolate(gettext("Moved to: %(place)s"), { place: where }));
  }

  #remove(card) {
    const { parentElement: list, nextElementSibling: next, previousElementSibling: previous } = card;
    card.remove();
    this.#changed();
    const undo = () => {
      (list.isConnected ? list : this.#list).insertBefore(card, next?.parentElement === list && list.isConnected ? next : null);
      this.#changed();
      this.#status.replaceChildren();
      card.querySelector(".e-handle").focus();
    };
    const words = interpolate(gettext("Removed: %(kind)s"), { kind: KINDS[card.block.type].label });
    this.#status.replaceChildren(words, button(gettext("Undo"), undo, "w-add"));
    ((next ?? previous)?.querySelector(".e-handle") ?? list.nextElementSibling.querySelector("button")).focus();
  }

  /** Numbers the cards as the server's errors do, and says what each still lacks. */
  #refresh() {
    for (const list of [this.#list, ...listsOf(this.#list)]) {
      [...list.children].forEach((card, at) => {
        const kind = KINDS[card.block.type];
        card.ariaLabel = card.querySelector("strong").textContent = `${at + 1}. ${kind.label}`;
        card.lastElementChild.textContent = kind.lacks?.(card.block) || "";
      });
    }
    for (const column of this.querySelectorAll(".e-column")) {
      const number = [...column.parentElement.children].indexOf(column) + 1;
      column.ariaLabel = column.firstElementChild.textContent = interpolate(gettext("Column %(number)s"), { number });
    }
    this.#starters.hidden = this.#isReadOnly || this.hasAttribute("no-starters") || this.#list.children.length > 0;
    this.#input.value = JSON.stringify(this.value);
  }

  #changed() {
    this.#refresh();
    this.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

customElements.define("notify-blocks", Blocks);
