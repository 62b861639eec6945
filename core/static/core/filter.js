// <notify-filter>: rows of field, comparison and value, in groups, with a count of who matches.

import { Control, asText, parseExactly } from "./control.js";
import { addButton, el, iconButton, select } from "./dom.js";
import { ATTRIBUTES, fromClock, toClock, toFilter, toRoot } from "./filter-tree.js";
import { debounce, getJson, post } from "./http.js";
import "./picker.js";
import { gettext } from "./texts.js";

const MAX_GROUP_DEPTH = 2;
const MODES = [
  ["all", gettext("All of these are true")],
  ["any", gettext("Any of these is true")],
  ["none", gettext("None of these is true")],
  ["not_all", gettext("Not all of these are true")],
];

let loading = null;

class Filter extends Control {
  #root = toRoot(null);
  #words = null; // The fields and comparisons, and her time zone.
  #lines = new Map();
  #counting = null;
  #count = el("p", { class: "w-count", role: "status" });
  #countSoon = debounce(() => this.#recount(), 300);

  get value() {
    return toFilter(this.#root);
  }

  set value(given) {
    this.#root = toRoot(given);
    this.refresh();
  }

  read([text]) {
    this.value = parseExactly(text);
  }

  posted() {
    return [this.value ? JSON.stringify(this.value) : ""];
  }

  appChanged() {
    this.refresh();
  }

  changed() {
    super.changed();
    this.#counting?.abort();
    this.#count.ariaBusy = "true";
    this.#countSoon();
  }

  async draw() {
    try {
      this.#words ??= await (loading ??= getJson("/admin/widgets/filter/"));
    } catch (error) {
      loading = null;
      const again = el("button", { type: "button", class: "w-button", onclick: () => this.draw() }, gettext("Try again"));
      return this.body.replaceChildren(el("p", { class: "w-error" }, error.message), again);
    }
    this.#drawRows();
    this.#recount();
  }

  #drawRows() {
    this.#lines.clear();
    Object.assign(this.body, { role: "group", ariaLabel: this.label, id: this.getAttribute("input-id") ?? "" });
    this.body.replaceChildren(this.#group(this.#root, null, 0), this.#count);
  }

  #redraw(findFocus) {
    this.#drawRows();
    findFocus().focus();
    this.changed();
  }

  async #recount() {
    this.#counting?.abort();
    const { signal } = (this.#counting = new AbortController());
    let answer = { text: "" };
    if (this.value && !this.hasAttribute("no-count")) {
      answer = this.app
        ? await post(`/admin/widgets/filter/count/?app=${this.app}`, this.value, { signal }).catch((error) => ({ text: error.message }))
        : { text: gettext("Choose an app first.") };
    }
    if (signal.aborted) return;
    Object.assign(this.#count, { textContent: answer.text, ariaBusy: "false" });
    this.#count.classList.toggle("is-known", answer.count != null);
  }

  #remover(node, parent, label) {
    return iconButton("close", label, () => {
      parent.rows.splice(parent.rows.indexOf(node), 1);
      this.#redraw(() => parent.adder);
    });
  }

  #group(group, parent, depth) {
    const add = (wrap) => () => {
      const row = { field: "", comparison: "eq", values: [] };
      group.rows.push(wrap(row));
      this.#redraw(() => this.#lines.get(row).querySelector("select"));
    };
    const setMode = (mode) => {
      group.mode = mode;
      this.changed();
    };
    const hasMode = parent || group.rows.length > 1 || group.mode !== "all";
    const mayNest = group.rows.length > 0 && depth < MAX_GROUP_DEPTH;
    group.adder = addButton(gettext("Add a condition"), add((row) => row));
    return el(
      "div",
      { class: "w-rows" },
      hasMode && el(
        "div",
        { class: "w-mode" },
        select(gettext("How the conditions combine"), MODES, group.mode, setMode),
        parent && this.#remover(group, parent, gettext("Remove this group")),
      ),
      group.rows.map((node) => (node.rows ? this.#group(node, group, depth + 1) : this.#row(node, group))),
      el("div", {}, group.adder, mayNest && addButton(gettext("Add a group"), add((row) => ({ mode: "any", rows: [row] })))),
    );
  }

  #row(row, parent) {
    const { fields, comparisons } = this.#words;
    const isAttribute = row.field.startsWith(ATTRIBUTES);
    const field = fields.find(({ name }) => name === (isAttribute ? ATTRIBUTES : row.field));
    const edit = (changes) => Object.assign(row, changes, { stored: null });
    const redraw = (index) => this.#redraw(() => this.#lines.get(row).querySelectorAll("select")[index]);
    const setField = (name) => {
      const { kind } = fields.find((each) => each.name === name);
      edit({ field: name, comparison: comparisons[kind].offered[0], values: kind === "flag" ? [true] : [] });
      redraw(0);
    };
    const setComparison = (comparison) => {
      const staysAlike = comparison.includes("within_days") === row.comparison.includes("within_days");
      edit({ comparison, values: staysAlike ? row.values.slice(0, /^!?in$/.test(comparison) ? undefined : 1) : [] });
      redraw(1);
    };
    const setValues = (values) => {
      edit({ values: values.filter((value) => value !== "") });
      this.changed();
    };
    const setAttribute = ({ target }) => {
      edit({ field: ATTRIBUTES + target.value });
      this.changed();
    };

    const choices = fields.map(({ name, label }) => [name, label]);
    const parts = [select(gettext("Field"), field ? choices : [["", gettext("Choose a field")], ...choices], field?.name ?? "", setField)];
    if (isAttribute) {
      const value = row.field.slice(ATTRIBUTES.length);
      const label = gettext("Attribute");
      parts.push(el("notify-picker", { kind: "attributes", free: true, app: this.app, label, placeholder: label, value, onchange: setAttribute }));
    }
    if (field) {
      const { offered, labels } = comparisons[field.kind];
      const shown = [...new Set([...offered, row.comparison])].map((each) => [each, labels[each]]);
      parts.push(select(gettext("Comparison"), shown, row.comparison, setComparison), this.#editor(row, field, setValues));
    }
    const line = el("div", { class: "w-row" }, parts, this.#remover(row, parent, gettext("Remove this condition")));
    this.#lines.set(row, line);
    return line;
  }

  #editor(row, { kind }, setValues) {
    const label = gettext("Value");
    const op = row.comparison.replace("!", "");
    const texts = row.values.map(asText);
    const input = (attributes, read = (text) => text) => el("input", {
      class: "w-input", "aria-label": label, value: texts[0] ?? "", ...attributes,
      oninput: ({ target }) => setValues([read(target.value)]),
    });
    if (op === "exists") return el("span");
    if (op === "within_days") return el("span", { class: "w-unit" }, input({ type: "number", min: 1 }), gettext("days"));
    const isPicked = kind === "topics" || kind === "broadcasts";
    if (isPicked || op === "in") {
      // A number or a flag that the API stored stays one.
      const onchange = ({ target }) => setValues([target.value].flat().map((text) => row.values[texts.indexOf(text)] ?? text));
      return el("notify-picker", { kind: isPicked && kind, free: !isPicked, many: op === "in", app: this.app, label, value: texts, onchange });
    }
    if (kind === "flag") {
      return select(label, [["true", gettext("Yes")], ["false", gettext("No")]], texts[0], (text) => setValues([text === "true"]));
    }
    if (kind === "time") {
      const { zone } = this.#words;
      return input({ type: "datetime-local", title: zone, value: toClock(texts[0], zone) }, (text) => fromClock(text, zone));
    }
    return input({ placeholder: label }, (text) => text.trim());
  }
}

customElements.define("notify-filter", Filter);
