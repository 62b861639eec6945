// The broadcast composer: three steps on one form, which is saved shortly after each change.
// The server checks and renders everything. Each answer carries what the page should then show.

import { LoginExpired, post } from "../core/http.js";
import { gettext } from "../core/texts.js";
import { markSaved, markUnsaved } from "../core/unsaved.js";
import { pathsOf } from "../templates/variables.js";

const PAUSE_MS = 700;
const RETRY_MS = 5000;
const STEPS = ["audience", "message", "review"];

function fillMails(root) {
  for (const frame of root.querySelectorAll("notify-mail-preview[data-html]")) {
    frame.html = frame.dataset.html;
  }
}

const shownHtml = new WeakMap();

/** Shows the server's fragment. A frame that is already there stays, with the width it was set to. */
function show(target, html) {
  if (shownHtml.get(target) === html) return;
  shownHtml.set(target, html);
  const frames = [...target.querySelectorAll("notify-mail-preview")];
  target.innerHTML = html;
  target.querySelectorAll("notify-mail-preview").forEach((frame, index) => {
    if (!frames[index]) return;
    frames[index].dataset.html = frame.dataset.html;
    frame.replaceWith(frames[index]);
  });
  fillMails(target);
}

class Composer {
  // Requests go one at a time, since each needs the revision that the last one gave.
  #queue = Promise.resolve();
  #timer = 0;
  #changes = 0;
  #savedChanges = 0;
  #wasReviewed = false;
  #touched = new Set();

  constructor(form) {
    this.form = form;
    this.url = location.pathname;
    this.isStored = "isStored" in form.dataset;
    form.addEventListener("input", (event) => this.#changed(event));
    form.addEventListener("change", (event) => this.#changed(event));
    form.addEventListener("click", (event) => this.#clicked(event));
    form.addEventListener("submit", (event) => event.preventDefault());
    this.#find("#attach")?.addEventListener("change", ({ target }) => {
      this.run("attach", [...target.files].map((file) => ["file", file]));
      target.value = "";
    });
    addEventListener("hashchange", () => this.#showStep(true));
    this.#applyConditions();
    this.#showStep(false);
  }

  get step() {
    return STEPS.find((name) => location.hash === `#${name}`) ?? STEPS[0];
  }

  get isDirty() {
    return this.#changes !== this.#savedChanges;
  }

  #find(selector) {
    return this.form.querySelector(selector);
  }

  #all(selector) {
    return this.form.querySelectorAll(selector);
  }

  #showStep(takesFocus) {
    for (const section of this.#all("[data-step]")) {
      section.hidden = section.dataset.step !== this.step;
      if (takesFocus && !section.hidden && !section.contains(document.activeElement)) {
        section.focus({ preventScroll: true });
        this.#find(".c-bar").scrollIntoView({ block: "end" });
      }
    }
    for (const link of this.#all("[data-step-link]")) {
      if (link.dataset.stepLink === this.step) link.setAttribute("aria-current", "step");
      else link.removeAttribute("aria-current");
    }
    if (this.step === "review") show(this.#find("#review-result"), "");
    if (this.isStored || this.isDirty || this.step === "review") this.#refresh();
  }

  /** `data-when="scope=topic,segment"` shows an element only for those values of that field. */
  #applyConditions() {
    const values = new FormData(this.form);
    for (const element of this.#all("[data-when]")) {
      const [name, wanted] = element.dataset.when.split("=");
      element.hidden = !wanted.split(",").includes(values.get(name));
    }
    // The variable pickers inside the form offer these names too.
    this.form.variables = pathsOf(this.#find("[data-field=data] notify-values").value ?? {});
    for (const button of this.#all("[data-needs-draft]")) button.hidden = !this.isStored;
  }

  #changed({ target, type }) {
    if (target.closest("[data-unsaved], [data-preview], #review-result, notify-variables")) return;
    // Leaving a text box fires `change` for what `input` has reported already.
    if (type === "change" && target.matches("textarea, input:not([type=radio], [type=checkbox])")) {
      return;
    }
    this.#matchInbox(target);
    this.#touched.add(target.closest("[data-field]")?.dataset.field);
    this.#changes += 1;
    markUnsaved(this.form);
    this.#applyConditions();
    this.#say(gettext("Saving…"));
    this.#find("[data-seal]")?.setAttribute("disabled", "");
    shownHtml.delete(this.#find("#review-result"));
    this.#refreshIn(PAUSE_MS);
  }

  /** Only the switch decides on inbox copies, so the channel's tick must not say otherwise. */
  #matchInbox(target) {
    const tick = this.#find("[name=channels][value=in_app]");
    const inbox = this.#find("[name=inbox]");
    if (target === tick) inbox.checked = tick.checked;
    else if (target === inbox && this.#find("[name=channels]:checked")) tick.checked = inbox.checked;
  }

  #refreshIn(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#refresh(), ms);
  }

  #refresh() {
    return this.run(this.step === "review" ? "review" : "save");
  }

  async #clicked(event) {
    const link = event.target.closest("[data-go-to]");
    if (link) {
      event.preventDefault();
      this.#goTo(link.dataset.goTo);
    }
    const button = event.target.closest("[data-do], [data-post]");
    if (!button || button.ariaDisabled === "true") return;
    const { do: command, post: path, question, seal } = button.dataset;
    if (question && !confirm(question)) return;
    button.ariaDisabled = "true";
    const isDone = await this.run(command ?? "save", seal ? [["seal", seal]] : []);
    button.ariaDisabled = null;
    if (isDone && path) this.#submitTo(new URL(path, location.href));
  }

  #submitTo(url) {
    const form = Object.assign(document.createElement("form"), { method: "post", action: url });
    form.append(this.#find("[name=csrfmiddlewaretoken]").cloneNode());
    document.body.append(form);
    form.submit();
  }

  #goTo(name) {
    const field = this.#find(`[data-field="${name}"]`);
    if (!field) return;
    history.pushState(null, "", `#${field.closest("[data-step]").dataset.step}`);
    if (!field.checkVisibility() && field.closest("[data-step]").hidden) this.#showStep(false);
    field.closest("details")?.setAttribute("open", "");
    field.querySelector("input:not([type=hidden]), textarea, select, button")?.focus();
    field.scrollIntoView({ block: "center" });
  }

  /** Resolves to whether the server took it. */
  run(command, extra = []) {
    clearTimeout(this.#timer);
    this.#queue = this.#queue.then(() => this.#send(command, extra));
    return this.#queue;
  }

  async #send(command, extra) {
    if (this.isLeaving) return false;
    const body = new FormData(this.form);
    const changes = this.#changes;
    const error = this.#find("#save-error");
    for (const [name, value] of [["do", command], ...extra]) body.append(name, value);
    for (const editor of this.#all("[data-field]:not([hidden]) > notify-blocks")) {
      const finished = JSON.stringify(editor.previewValue);
      if (finished === JSON.stringify(editor.value)) continue;
      body.append(`${editor.getAttribute("name")}-finished`, finished);
    }
    if (!changes) body.append("is_untouched", "yes");
    if (command === "review") this.#find("#review-result").ariaBusy = "true";
    try {
      const answer = await post(this.url, body);
      error.hidden = true;
      this.#savedChanges = changes;
      this.#take(answer);
      return true;
    } catch (failure) {
      error.textContent = failure.message;
      error.hidden = false;
      if (this.isDirty) this.#say(gettext("Not saved"));
      // A save that the server refused would be refused again.
      const isRefused = ["save", "review"].includes(command) && failure.status >= 400 && failure.status < 500;
      if (this.isDirty && (!isRefused || failure instanceof LoginExpired)) this.#refreshIn(RETRY_MS);
      return false;
    } finally {
      this.#find("#review-result").ariaBusy = null;
    }
  }

  #take(answer) {
    if (!this.isDirty || answer.leave) markSaved(this.form);
    if (answer.leave) {
      this.isLeaving = true;
      location.assign(answer.url);
      return;
    }
    this.url = answer.url;
    this.isStored = true;
    this.#find("[name=revision]").value = answer.revision;
    history.replaceState(null, "", answer.url + location.hash);
    if (answer.reload) {
      this.isLeaving = !this.isDirty;
      location.reload();
      return;
    }
    this.#applyConditions();
    if (!this.isDirty && this.#changes) {
      const isDraft = "isDraft" in this.form.dataset;
      this.#say(isDraft ? gettext("Draft saved") : gettext("Changes kept, not yet in force"));
    }
    if ("count" in answer) this.#find("#audience-count").textContent = answer.count || "–";
    if (answer.previews) this.#showPreviews(answer.previews);
    if (answer.review && !this.isDirty) {
      this.#wasReviewed = true;
      show(this.#find("#review-result"), answer.review);
    }
    if (answer.problems) this.#showProblems(answer.problems);
    if (answer.test_done || answer.test_error) {
      const result = this.#find("#test-result");
      result.textContent = answer.test_done ?? answer.test_error;
      result.className = answer.test_error ? "w-error" : "";
      if (!this.isDirty) this.#refresh();
    }
  }

  #showPreviews(previews) {
    const isWorkflow = new FormData(this.form).get("kind") === "workflow";
    for (const target of this.#all("[data-preview]")) {
      const { preview } = target.dataset;
      const isOwn = isWorkflow === (preview === "workflow");
      show(target, (isOwn && previews[isWorkflow ? 0 : preview]) || "");
    }
  }

  /** Before the review, a field that she has not come to yet is not yet wrong. */
  #showProblems(problems) {
    for (const field of this.#all("[data-field]")) {
      const name = field.dataset.field;
      const isDue = this.#wasReviewed || this.#touched.has(name);
      const text = (isDue && problems.find((each) => each.field === name)?.text) || "";
      const note = field.querySelector(":scope > [data-problem]");
      note.textContent = text;
      note.hidden = !text;
    }
  }

  #say(text) {
    this.#find("#save-status").textContent = text;
  }
}

await customElements.whenDefined("notify-mail-preview");
fillMails(document);
const form = document.querySelector("#composer");
if (form) new Composer(form);
