// Shows what the server makes of unsaved text, and helps with the sample data that it needs.

import { el } from "../core/dom.js";
import { debounce, post } from "../core/http.js";
import { gettext, interpolate } from "../core/texts.js";
import "../core/picker.js";
import "../core/values.js";
import "./mail-preview.js";
import { appOf, button, without } from "./shared.js";
import { pathsOf } from "./variables.js";

const DELAY_MS = 300;
const SAMPLE_PERSON = { name: "Ada Lovelace", email: "ada@example.com", phone: "+12025550123" };
const NOT_LISTED = ["title", "summary", "body", "format", "html", "body_html", "locale", "version", "overrides"];
const NOT_DATA = /^(recipient|tenant|brand|sender)\b/;
const SHOWN = {
  email: ["title", "summary", "body"],
  push: ["title", "summary|body"],
  sms: ["body|title"],
  wechat: ["body|title"],
  chat: ["title", "body"],
};

function asValues(value) {
  if (value?.constructor !== Object && !Array.isArray(value)) return String(value);
  const entries = Object.entries(value).filter(([, each]) => each !== null);
  if (Array.isArray(value)) return el("ul", { class: "w-shown" }, entries.map(([, each]) => el("li", {}, asValues(each))));
  const pair = ([name, each]) => [el("dt", {}, name.replaceAll("_", " ")), el("dd", {}, asValues(each))];
  return el("dl", { class: "w-shown" }, entries.flatMap(pair));
}

/** Adds a text for each path under `name` that the source has. */
function withSamples(data, name, source) {
  const written = source.match(/[\p{L}_][\p{L}\p{N}_.]*/gu).filter((path) => path.startsWith(`${name}.`) && !path.endsWith("."));
  for (const path of written.length ? written : [name]) {
    const names = path.split(".");
    const last = names.pop();
    if ([...names, last].some((each) => each in Object.prototype)) continue;
    const holder = names.reduce((at, each) => (at[each]?.constructor === Object ? at[each] : (at[each] = {})), data);
    holder[last] ??= /(url|link)$/i.test(last) ? "https://example.com" : last.replaceAll("_", " ");
  }
  return data;
}

export class LivePreview {
  #newest = 0;

  /** `draft()` gives the request less its app and its sample, or a text that says what is lacking. */
  constructor(editor, draft) {
    this.editor = editor;
    this.draft = draft;
    this.part = (name) => editor.querySelector(`[data-part="${name}"]`);
    this.soon = debounce(() => this.#update(), DELAY_MS);
    editor.closest("form").addEventListener("change", () => this.soon());
  }

  get variables() {
    return pathsOf(this.part("data").value);
  }

  /** The answer, or `{error}`. */
  async ask(url, draft, extra = {}) {
    const app = appOf(this.editor);
    if (!app) return { error: gettext("Choose an app to see a preview.") };
    if (typeof draft === "string") return { error: draft, isHint: true };
    const render = {
      ...draft.render,
      data: this.part("data").value,
      recipient: this.part("recipient").value || ("to" in extra ? null : SAMPLE_PERSON),
      tenant: this.part("tenant").value || null,
    };
    try {
      return await post(url, { app, ...draft, render, ...extra });
    } catch (error) {
      return { error: error.message, missing: error.body?.missing };
    }
  }

  async #update() {
    const number = ++this.#newest;
    const draft = this.draft();
    const content = await this.ask(this.editor.dataset.previewUrl, draft);
    if (number !== this.#newest) return;
    const problem = this.part("error");
    problem.replaceChildren(content.error ?? "", this.#offerSample(content.missing, draft));
    problem.className = content.isHint ? "e-note" : "e-error";
    problem.hidden = !content.error;
    // The last good preview stays, marked, so that the page does not jump while one types.
    this.part("preview").classList.toggle("is-stale", Boolean(content.error));
    if (!content.error) this.#show(content, draft.render.channel);
  }

  #offerSample(name, draft) {
    if (!name || NOT_DATA.test(name)) return "";
    const data = this.part("data");
    return button(interpolate(gettext("Add sample data for “%(name)s”"), { name }), () => {
      data.value = withSamples(data.value, name, JSON.stringify(draft));
      data.changed();
    }, "w-add");
  }

  #show(content, channel) {
    const html = content.html ?? content.body_html ?? "";
    const shown = (SHOWN[channel] ?? SHOWN.email).map((names) => names.split("|").find((name) => content[name]));
    for (const element of this.editor.querySelectorAll("[data-shows]")) {
      const name = element.dataset.shows;
      const isPlaced = name !== "body" || Boolean(html) === Boolean(element.closest("details"));
      element.textContent = shown.includes(name) && isPlaced ? content[name] : "";
    }
    this.part("rest").replaceChildren(asValues(without(content, NOT_LISTED)));
    this.part("preview").hidden = false;
    this.part("mail").hidden = this.part("text-part").hidden = !html;
    this.part("mail").html = html;
  }
}
