// A text block's editor: Trix, with a toolbar of our own, since Trix's takes no keyboard.

import { el, iconButton } from "../core/dom.js";
import { gettext } from "../core/texts.js";
import { button, labelled, newId, onEnter } from "./shared.js";

const FORMATS = [
  ["bold", "format_bold", gettext("Bold")],
  ["italic", "format_italic", gettext("Italic")],
  ["strike", "format_strikethrough", gettext("Strikethrough")],
  ["bullet", "format_list_bulleted", gettext("Bulleted list")],
  ["number", "format_list_numbered", gettext("Numbered list")],
  ["quote", "format_quote", gettext("Quote")],
];
const KEPT = new Set(["a", "b", "blockquote", "br", "del", "div", "em", "i", "li", "ol", "p", "strong", "ul"]);
const RENAMED = { s: "del", pre: "p", tr: "div", h1: "p", h2: "p", h3: "p", h4: "p", h5: "p", h6: "p" };
const UNSEEN = new Set(["script", "style", "template", "title"]);
const LINK = /^(https?:\/\/|mailto:|tel:|\{\{)/i;

/** Trix puts what it loads or is pasted into the page, so it gets only tags that do nothing. */
function cleaned(html) {
  const copy = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return [node.data];
    if (node.nodeType !== Node.ELEMENT_NODE || UNSEEN.has(node.localName)) return [];
    const name = RENAMED[node.localName] ?? node.localName;
    const children = [...node.childNodes].flatMap(copy);
    const href = name === "a" ? node.getAttribute("href")?.trim() : null;
    const isPlain = name === "b" && node.style.fontWeight === "normal"; // Google Docs wraps all in one.
    if (!KEPT.has(name) || isPlain || (name === "a" && !LINK.test(href ?? ""))) return children;
    return [el(name, { href }, children)];
  };
  const { body } = new DOMParser().parseFromString(html, "text/html");
  return el("div", {}, [...body.childNodes].flatMap(copy)).innerHTML;
}

/** `example.com` and `ada@example.com` are what people type. */
export function completed(link) {
  const text = link.trim();
  if (!text || LINK.test(text)) return text;
  if (/^[^\s/:@]+@[^\s/:@]+$/.test(text)) return `mailto:${text}`;
  return /^[^\s/:]+\.[^\s/:]+(\/|$)/.test(text) ? `https://${text}` : text;
}

export function richText(html, isReadOnly, onchange) {
  const stored = el("input", { type: "hidden", id: newId(), value: cleaned(html) });
  const unused = el("trix-toolbar", { id: newId() }, el("span"));
  const box = el("trix-editor", {
    class: "w-input",
    input: stored.id,
    toolbar: unused.id,
    "aria-label": gettext("Text"),
    "aria-multiline": "true",
    contenteditable: isReadOnly ? "false" : null,
  });
  let caret = null;
  box.restoreCaret = () => {
    const range = caret ?? box.editor.getDocument().getLength() - 1;
    box.focus();
    box.editor.setSelectedRange(range);
  };

  const toggles = FORMATS.map(([format, symbol, label]) => iconButton(symbol, label, () => {
    box.restoreCaret();
    box.editor.recordUndoEntry(label);
    box.editor[box.editor.attributeIsActive(format) ? "deactivateAttribute" : "activateAttribute"](format);
    follow();
  }));
  function follow() {
    if (document.activeElement !== box) return;
    caret = box.editor.getSelectedRange();
    FORMATS.forEach(([format], at) => (toggles[at].ariaPressed = String(box.editor.attributeIsActive(format))));
  }
  const link = linkRow(box, follow);
  const tools = el("div", { class: "e-tools", role: "group", "aria-label": gettext("Formatting") }, toggles, iconButton("link", gettext("Link"), link.open));
  tools.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the selection.

  for (const name of ["trix-selection-change", "trix-attributes-change", "keydown", "keyup", "mouseup"]) box.addEventListener(name, follow);
  box.addEventListener("trix-change", () => (follow(), onchange(box.value)));
  box.addEventListener("trix-file-accept", (event) => event.preventDefault());
  box.addEventListener("trix-attachment-add", ({ attachment }) => attachment.remove());
  box.addEventListener("trix-before-paste", ({ paste }) => paste.html && (paste.html = cleaned(paste.html)));
  box.addEventListener("drop", (event) => (event.preventDefault(), event.stopImmediatePropagation()), true);
  return el("div", { class: "e-rich" }, el("div", { hidden: true }, stored, unused), isReadOnly ? null : tools, link.row, box);
}

function linkRow(box, noteCaret) {
  const address = el("input", { class: "w-input", placeholder: "https://", "data-takes-variables": true });
  const close = () => {
    row.hidden = true;
    box.restoreCaret();
  };
  const apply = (href) => {
    close();
    const { editor } = box;
    const [start, end] = editor.getSelectedRange();
    editor.recordUndoEntry("Link");
    if (!href) return editor.deactivateAttribute("href");
    if (start === end) {
      editor.insertString(href.replace(/^mailto:/, ""));
      editor.setSelectedRange([start, editor.getPosition()]);
    }
    editor.activateAttribute("href", href);
    editor.setSelectedRange(editor.getSelectedRange()[1]); // Else the next key would replace it.
  };
  const set = () => apply(completed(address.value));
  const row = el(
    "div",
    { class: "e-row", hidden: true, onkeydown: ({ key }) => key === "Escape" && close() },
    labelled(gettext("Link address"), onEnter(address, set)), button(gettext("Apply"), set), button(gettext("Unlink"), () => apply("")),
  );
  const open = () => {
    box.restoreCaret();
    const { editor } = box;
    if (editor.attributeIsActive("href")) editor.composition.expandSelectionAroundCommonAttribute("href");
    noteCaret();
    address.value = editor.getDocument().getCommonAttributesAtRange(editor.getSelectedRange()).href ?? "";
    row.hidden = false;
    address.focus();
  };
  return { row, open };
}
