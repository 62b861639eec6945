// The page of a layout or a partial: keeps the form's hidden fields, and previews them in a mail.

import { gettext } from "../core/texts.js";
import { markUnsaved } from "../core/unsaved.js";
import { previewable } from "./block-kinds.js";
import { LivePreview } from "./live-preview.js";
import { Markup } from "./markup.js";
import { isEmpty } from "./shared.js";

const editor = document.querySelector("#source-editor");
const form = editor.closest("form");
const { kind } = editor.dataset;
const modes = kind === "layout" ? ["blocks", "mjml", "html"] : ["blocks", "source"];
const input = (name) => form.querySelector(`input[name="${name}"]`);

const markup = new Markup({ modes, kind, isReadOnly: "readOnly" in editor.dataset, onchange: () => (markUnsaved(form), store()) });
const preview = new LivePreview(editor, () => {
  const { fields } = markup;
  if (isEmpty(fields)) return gettext("Add a block, or write something, to see a preview.");
  const shown = fields.blocks ? { blocks: previewable(fields.blocks) } : fields;
  return { [kind]: { code: editor.dataset.code || "preview", ...shown }, render: { channel: "email" } };
});

function store() {
  const { fields } = markup;
  for (const mode of modes) input(mode).value = mode === "blocks" ? JSON.stringify(fields.blocks ?? []) : (fields[mode] ?? "");
  preview.soon();
}

const stored = Object.fromEntries(modes.map((mode) => [mode, input(mode).value]));
stored.blocks = JSON.parse(stored.blocks || "[]");
if (kind === "layout" && modes.every((mode) => !stored[mode]?.length)) stored.blocks = [{ type: "content" }];
Object.defineProperty(editor, "variables", { get: () => [...(kind === "layout" ? ["subject", "content"] : []), ...preview.variables] });
editor.querySelector('[data-part="design"]').append(markup.element);
markup.show(markup.stateOf(stored));
store();
