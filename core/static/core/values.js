// <notify-values>: an object as rows of name, kind and value. Lists and groups nest.

import { Control, asNumber, asText, isNumber, parseExactly } from "./control.js";
import { addButton, el, iconButton, select } from "./dom.js";
import { gettext } from "./texts.js";

const KINDS = [
  ["text", gettext("Text")],
  ["number", gettext("Number")],
  ["flag", gettext("Yes or no")],
  ["list", gettext("List of items")],
  ["group", gettext("Group of values")],
  ["empty", gettext("Empty")],
];

function kindOf(value) {
  if (value === null) return "empty";
  if (isNumber(value)) return "number";
  if (Array.isArray(value)) return "list";
  return { string: "text", boolean: "flag" }[typeof value] ?? "group";
}

function toRow(name, value) {
  const kind = kindOf(value);
  const nests = kind === "list" || kind === "group";
  const rows = nests ? Object.entries(value).map(([key, each]) => toRow(kind === "list" ? "" : key, each)) : [];
  return { name, kind, text: nests ? "" : asText(value), rows };
}

const isBlank = (row) => row.isNew && !row.name && !row.text && !row.rows.length;
const filled = (parent) => parent.rows.filter((row) => !isBlank(row));

function valueOf(row) {
  if (row.kind === "group") return Object.fromEntries(filled(row).map((each) => [each.name, valueOf(each)]));
  if (row.kind === "list") return filled(row).map(valueOf);
  if (row.kind === "number") return asNumber(row.text) ?? row.text;
  if (row.kind === "flag") return row.text === "true";
  return row.kind === "empty" ? null : row.text;
}

function problemOf(row, parent) {
  if (isBlank(row)) return "";
  if (parent.kind === "group") {
    if (!row.name && row.isNew) return gettext("Give this value a name.");
    if (filled(parent).find(({ name }) => name === row.name) !== row) return gettext("This name is used twice.");
  }
  return row.kind === "number" && asNumber(row.text) === undefined ? gettext("Enter a number.") : "";
}

class Values extends Control {
  #root = toRow("", {});
  #drawn = new Map(); // Each row's parent and elements.

  get value() {
    return valueOf(this.#root);
  }

  set value(given) {
    this.#root = toRow("", given ?? {});
    this.refresh();
  }

  read([text]) {
    this.value = parseExactly(text);
  }

  posted() {
    return [JSON.stringify(this.value)];
  }

  /** Shows what is wrong in each row, and gives the first such row's element. */
  #check() {
    for (const [row, { parent, error }] of this.#drawn) error.textContent = problemOf(row, parent);
    return [...this.#drawn.values()].find(({ error }) => error.textContent)?.line;
  }

  beforeSubmit(event) {
    const line = this.#check();
    if (!line || !this.checkVisibility()) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    line.querySelector(".w-input").focus();
  }

  draw() {
    this.#drawn.clear();
    Object.assign(this.body, { role: "group", ariaLabel: this.label });
    this.body.replaceChildren(this.#rows(this.#root));
  }

  #redraw(findFocus) {
    this.draw();
    findFocus().focus();
    this.changed();
  }

  #rows(parent) {
    const add = () => {
      const row = { ...toRow("", ""), isNew: true };
      parent.rows.push(row);
      this.#redraw(() => this.#drawn.get(row).line.querySelector("input, textarea"));
    };
    const id = parent === this.#root ? this.getAttribute("input-id") : null;
    const words = parent.kind === "list" ? gettext("Add an item") : gettext("Add a value");
    parent.adder = addButton(words, add, { "aria-label": words });
    return el("div", { class: "w-rows", id }, parent.rows.map((row) => this.#row(row, parent)), parent.adder);
  }

  #row(row, parent) {
    const typing = (key, label) => ({
      class: "w-input",
      "aria-label": label,
      placeholder: label,
      value: row[key],
      oninput: ({ target }) => {
        row[key] = key === "name" ? target.value.trim() : target.value;
        this.changed();
      },
      onchange: () => error.textContent && this.#check(),
    });
    const setKind = (kind) => {
      row.kind = kind;
      this.#redraw(() => this.#drawn.get(row).line.querySelector("select"));
    };
    const setFlag = (text) => {
      row.text = text;
      this.changed();
    };
    const remove = () => {
      parent.rows.splice(parent.rows.indexOf(row), 1);
      this.#redraw(() => parent.adder);
    };
    const editors = {
      text: () => el("textarea", { rows: 1, ...typing("text", gettext("Value")) }),
      number: () => el("input", { inputmode: "decimal", ...typing("text", gettext("Value")) }),
      flag: () => select(gettext("Value"), [["true", gettext("Yes")], ["false", gettext("No")]], String(valueOf(row)), setFlag),
    };
    const hasKinds = !this.hasAttribute("text-only") || row.kind !== "text";
    const line = el(
      "div",
      { class: "w-row" },
      parent.kind === "group" && el("input", typing("name", gettext("Name"))),
      hasKinds && el("span", { class: "w-narrow" }, select(gettext("Kind"), KINDS, row.kind, setKind)),
      editors[row.kind]?.() ?? el("span"),
      iconButton("close", gettext("Remove this value"), remove),
    );
    const error = el("p", { class: "w-error", role: "alert" });
    this.#drawn.set(row, { parent, line, error });
    return el("div", {}, line, error, ["list", "group"].includes(row.kind) && this.#rows(row));
  }
}

customElements.define("notify-values", Values);
