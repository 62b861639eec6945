// A template's page: keeps the form's hidden field of locales, and previews it as it changes.

import { parseExactly } from "../core/control.js";
import { el } from "../core/dom.js";
import { gettext, interpolate } from "../core/texts.js";
import { markUnsaved } from "../core/unsaved.js";
import { previewable } from "./block-kinds.js";
import { LivePreview } from "./live-preview.js";
import { Markup } from "./markup.js";
import { button, isEmpty, onEnter, press, without } from "./shared.js";

const MARKUP = ["blocks", "mjml", "html"];
const TEXTS = ["title", "summary", "body", "format", "image_url", "icon_url"];
const HAVE_BOXES = [...TEXTS, ...MARKUP, "overrides"];
const LANGUAGES = "ar de en es fr hi id it ja ko nl pl pt-BR ru th tr uk vi zh-CN zh-TW".split(" ");

const editor = document.querySelector("#template-editor");
const form = editor.closest("form");
const part = (name) => editor.querySelector(`[data-part="${name}"]`);
const setting = (name) => form.querySelector(`input[name="${name}"], select[name="${name}"]`)?.value;
const isReadOnly = "readOnly" in editor.dataset;
const boxes = [...editor.querySelectorAll("[data-field]")];

const locales = parseExactly(setting("locales") || "null") ?? {};
if (isEmpty(locales)) locales[editor.dataset.firstLocale] = {};
let locale = editor.dataset.firstLocale in locales ? editor.dataset.firstLocale : Object.keys(locales)[0];
const isNew = isEmpty(locales[locale]);
const hasMarkup = (fields) => MARKUP.some((name) => fields?.[name]?.length);
let channel = isNew || hasMarkup(locales[locale]) || hasMarkup(locales[locale].overrides?.email) ? "email" : "in_app";
const designs = new Map(); // By locale and scope.

const markup = new Markup({
  modes: ["none", ...MARKUP],
  kind: "template",
  isReadOnly,
  onchange() {
    if (!scope()) channel = "email";
    keepFields();
  },
});
const preview = new LivePreview(editor, () => draft(forPreview));

function scope() {
  return part("scope").value;
}

function editedFields() {
  return (scope() ? locales[locale].overrides?.[scope()] : locales[locale]) ?? {};
}

/** An action that opens a link has its own box. Any other is among the other fields. */
const linkOf = (fields) => (fields.action?.type === "url" ? (fields.action.param ?? "") : "");

function languageName(tag) {
  try {
    return new Intl.DisplayNames([document.documentElement.lang], { type: "language" }).of(tag.replaceAll("_", "-"));
  } catch {
    return null;
  }
}

function showFields() {
  const fields = editedFields();
  const shared = scope() ? locales[locale] : {};
  for (const box of boxes) {
    box.value = fields[box.dataset.field] ?? "";
    box.placeholder = shared[box.dataset.field] ?? "";
  }
  Object.assign(part("link"), { value: linkOf(fields), placeholder: linkOf(shared) });
  part("others").value = without(fields, linkOf(fields) ? [...HAVE_BOXES, "action"] : HAVE_BOXES);
  part("more").open ||= Boolean(linkOf(fields) || fields.image_url || fields.icon_url) || !isEmpty(part("others").value);

  const key = `${locale} ${scope()}`;
  if (!designs.has(key)) designs.set(key, markup.stateOf(fields, isNew && !scope() ? "blocks" : "none"));
  const isMail = ["", "email"].includes(scope());
  markup.show(designs.get(key), isMail ? undefined : ["none", "html"]);
  part("design").hidden = !(isMail || fields.html || scope() === "webhook");

  part("locales").replaceChildren(...Object.keys(locales).map((tag) => el("button", { type: "button", value: tag }, languageName(tag) ?? tag)));
  press(part("locales"), locale);
  if (!isReadOnly) part("remove-locale").hidden = Object.keys(locales).length === 1;
  changed();
}

function keepFields() {
  const before = editedFields();
  const fields = { ...part("others").value, ...markup.fields };
  for (const { value, dataset } of boxes) if (value) fields[dataset.field] = value;
  if (part("link").value) fields.action = { type: "url", param: part("link").value };
  // In an override, null hides the shared field. No box can show that, so it stays.
  for (const name of hasMarkup(fields) ? TEXTS : [...TEXTS, ...MARKUP]) if (before[name] === null) fields[name] ??= null;
  const overrides = without(locales[locale].overrides ?? {}, [scope()]);
  if (scope() && !isEmpty(fields)) overrides[scope()] = fields;
  const shared = without(scope() ? locales[locale] : fields, ["overrides"]);
  locales[locale] = isEmpty(overrides) ? shared : { ...shared, overrides };
  markUnsaved(form);
  changed();
}

function changed() {
  form.querySelector("[name=locales]").value = JSON.stringify(locales);
  press(part("channels"), channel);
  preview.soon();
}

/** Blocks are previewed before they are finished, and before the mail has a title. */
function forPreview(fields) {
  const shown = { ...fields };
  if (fields.blocks) shown.blocks = previewable(fields.blocks);
  const email = fields.overrides?.email;
  if (email?.blocks) shown.overrides = { ...fields.overrides, email: { ...email, blocks: previewable(email.blocks) } };
  if (channel === "email" && hasMarkup(fields) && !fields.title && !email?.title) shown.title = gettext("(No title yet)");
  return shown;
}

function draft(prepare = (fields) => fields) {
  if (isEmpty(locales[locale])) return gettext("Write a title, or choose a starter, to see a preview.");
  const template = {
    code: "preview",
    type: setting("type") || null,
    section: setting("section") || null,
    layout: (setting("layout") ?? (isReadOnly ? editor.dataset.layout : "")) || null,
    locales: { [locale]: prepare(locales[locale]) },
  };
  return { template, render: { channel } };
}

async function sendTest() {
  if (part("send-test").ariaBusy) return;
  part("send-test").ariaBusy = "true";
  const answer = await preview.ask(editor.dataset.testUrl, draft(), { to: part("to").value.trim() });
  part("test-result").textContent = answer.error ?? answer.message;
  part("test-result").className = answer.error ? "e-error" : "";
  part("send-test").ariaBusy = null;
}

function showLocale(tag, ...said) {
  locale = tag;
  showFields();
  part("locale-status").replaceChildren(...said);
  part("locales").querySelector('[aria-pressed="true"]').focus();
}

function addLocale() {
  const typed = part("new-locale").value.trim();
  const tag = LANGUAGES.find((each) => languageName(each).toLowerCase() === typed.toLowerCase()) ?? typed;
  if (!/^[a-z]{2,3}([-_]\w{2,8})*$/i.test(tag)) {
    part("locale-status").replaceChildren(gettext("Choose a language from the list, or enter its tag, such as en-GB."));
    return part("new-locale").focus();
  }
  locales[tag] ??= parseExactly(JSON.stringify(locales[locale]));
  part("new-locale").value = "";
  markUnsaved(form);
  showLocale(tag);
}

function removeLocale() {
  const [tag, fields] = [locale, locales[locale]];
  delete locales[tag];
  for (const key of designs.keys()) if (key.startsWith(`${tag} `)) designs.delete(key);
  const undo = () => {
    locales[tag] ??= fields;
    showLocale(tag);
  };
  markUnsaved(form);
  const words = interpolate(gettext("Removed: %(kind)s"), { kind: languageName(tag) ?? tag });
  showLocale(Object.keys(locales)[0], words, button(gettext("Undo"), undo, "w-add"));
}

Object.defineProperty(editor, "variables", {
  get: () => [...(form.querySelector("notify-picker[name=variables]")?.value ?? []), ...preview.variables],
});
part("design").append(markup.element);
part("languages")?.append(...LANGUAGES.map((tag) => el("option", { value: languageName(tag) })));
for (const box of [...boxes, part("link")]) {
  box.addEventListener("input", keepFields);
  if (isReadOnly) box[box.localName === "select" ? "disabled" : "readOnly"] = true;
  if (box.localName === "input") onEnter(box);
}
part("others").addEventListener("change", keepFields);
part("scope").addEventListener("change", () => {
  channel = scope() || channel;
  showFields();
});
part("locales").addEventListener("click", ({ target }) => target.value && showLocale(target.value));
part("channels").addEventListener("click", ({ target }) => {
  channel = target.value ?? channel;
  changed();
});
part("add-locale")?.addEventListener("click", addLocale);
part("remove-locale")?.addEventListener("click", removeLocale);
part("send-test")?.addEventListener("click", sendTest);
onEnter(part("new-locale"), addLocale);
onEnter(part("to"), sendTest);

if (!hasMarkup(locales[locale]) && hasMarkup(locales[locale].overrides?.email)) part("scope").value = "email";
showFields();
