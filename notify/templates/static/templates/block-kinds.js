// Each kind of block: its name, how a new one starts, its fields, and what it may lack.

import { el, select } from "../core/dom.js";
import "../core/picker.js";
import { gettext } from "../core/texts.js";
import { imageField } from "./image-field.js";
import { completed, richText } from "./rich-text.js";
import { labelled, onEnter } from "./shared.js";

const ALIGNS = [["start", gettext("At the left")], ["center", gettext("Centred")], ["end", gettext("At the right")]];
const LEVELS = [[1, gettext("Large")], [2, gettext("Medium")], [3, gettext("Small")]];
const WIDTHS = [100, 75, 50, 25];

// Each takes the block, and `set(name, value)`, which changes it.
function line(label, name, block, set) {
  const oninput = ({ target }) => set(name, target.value);
  return labelled(label, onEnter(el("input", { class: "w-input", value: block[name] ?? "", "data-takes-variables": true, oninput })));
}

function link(label, name, block, set) {
  const field = line(label, name, block, set);
  const box = Object.assign(field.lastChild, { placeholder: "https://" });
  box.addEventListener("change", () => set(name, (box.value = completed(box.value))));
  return field;
}

const choice = (label, choices, value, onpick) => labelled(label, select(label, choices, String(value), onpick), "is-narrow");
const align = (block, set, usual = "start") => choice(gettext("Align"), ALIGNS, block.align ?? usual, (value) => set("align", value));
const row = (...fields) => el("div", { class: "e-row" }, fields);

export const KINDS = {
  heading: {
    label: gettext("Heading"),
    icon: "title",
    start: { text: "" },
    lacks: (block) => !block.text.trim() && gettext("Write its text."),
    fields: (block, set) => row(
      line(gettext("Heading"), "text", block, set),
      choice(gettext("Size"), LEVELS, block.level ?? 1, (level) => set("level", Number(level))),
      align(block, set),
    ),
  },
  text: {
    label: gettext("Text"),
    icon: "notes",
    start: { html: "" },
    fields(block, set, isReadOnly) {
      const editor = richText(block.html, isReadOnly, (html) => set("html", html));
      editor.querySelector(".e-tools")?.after(select(gettext("Align"), ALIGNS, block.align ?? "start", (value) => set("align", value)));
      return editor;
    },
  },
  image: {
    label: gettext("Image"),
    icon: "image",
    start: { url: "" },
    lacks: (block) => !block.url.trim() && gettext("Choose an image."),
    fields(block, set) {
      const width = Number(block.width ?? 100);
      const widths = [...new Set([...WIDTHS, width])].map((each) => [each, `${each}%`]);
      return [
        imageField(block.url, (url) => set("url", url)),
        row(line(gettext("Description, for those who cannot see it"), "alt", block, set)),
        row(
          link(gettext("Link (optional)"), "link", block, set),
          choice(gettext("Width"), widths, width, (each) => set("width", Number(each))),
          align(block, set, "center"),
        ),
      ];
    },
  },
  button: {
    label: gettext("Button"),
    icon: "smart_button",
    start: { label: "", url: "" },
    lacks: (block) => !(block.label.trim() && block.url.trim()) && gettext("It needs a label and a link."),
    fields: (block, set) => row(line(gettext("Label"), "label", block, set), link(gettext("Link"), "url", block, set), align(block, set)),
  },
  divider: { label: gettext("Divider"), icon: "horizontal_rule" },
  columns: { label: gettext("Columns"), icon: "view_column", start: { columns: [[], []] }, isTopOnly: true },
  partial: {
    label: gettext("Partial"),
    icon: "extension",
    start: { code: "" },
    lacks: (block) => !block.code && gettext("Choose a partial."),
    fields(block, set, _isReadOnly, app) {
      const onchange = ({ currentTarget }) => set("code", currentTarget.value);
      return el("notify-picker", { kind: "partials", app, label: gettext("Partial"), value: block.code, onchange });
    },
  },
  content: { label: gettext("The message"), icon: "mail", isTopOnly: true },
};

/** For a preview while she works: a block that is not finished keeps its number, and is no error. */
export function previewable(blocks) {
  return blocks.map((block) => {
    if (block.type === "columns") return { ...block, columns: block.columns.map(previewable) };
    if (!KINDS[block.type].lacks?.(block)) return block;
    const isShown = block.type === "button" && block.label.trim();
    return isShown ? { ...block, url: "mailto:nobody" } : { type: "text", html: "" };
  });
}
