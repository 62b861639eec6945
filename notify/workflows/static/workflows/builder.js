// The workflow builder. Each button posts the draft with a command, and the server draws it anew.

import { post } from "../core/http.js";
import { markUnsaved } from "../core/unsaved.js";

function start(builder) {
  const form = builder.closest("form");
  const canvas = builder.querySelector(".flow-canvas");
  const notice = builder.querySelector(".flow-notice");

  function tell(text, isError = false) {
    notice.textContent = text;
    notice.classList.toggle("is-error", isError);
  }

  // A row's controller comes before it, so one pass settles chains too.
  function showRows() {
    for (const row of canvas.querySelectorAll("[data-shown-when]")) {
      row.hidden = ![...new URLSearchParams(row.dataset.shownWhen)].some(([name, value]) => {
        const controller = form.elements[name];
        return controller.value === value && !controller.closest(".flow-row").hidden;
      });
    }
    for (const source of canvas.querySelectorAll("select[data-named]")) {
      source.nextElementSibling.hidden = !source.dataset.named.split(" ").includes(source.value);
    }
  }

  async function run(command) {
    if (canvas.ariaBusy === "true") return;
    canvas.ariaBusy = "true";
    const body = new FormData(form);
    body.set("command", command);
    try {
      const answer = await post(builder.dataset.url, body);
      canvas.innerHTML = answer.html;
      tell(answer.notice);
      showRows();
      if (!answer.isSaved) markUnsaved(form);
      if (answer.name && !form.elements.name.value) {
        form.elements.name.value = answer.name;
        form.elements.name.dispatchEvent(new Event("input", { bubbles: true }));
      }
      if (answer.focus) canvas.querySelector(answer.focus)?.focus();
    } catch (error) {
      tell(error.message, true);
    } finally {
      canvas.ariaBusy = "false";
    }
  }

  canvas.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-command]");
    if (button) run(button.dataset.command);
    else if (!target.closest("a")) target.closest(".flow-box")?.querySelector("button").click();
  });
  canvas.addEventListener("change", showRows);
  canvas.addEventListener("keydown", (event) => {
    const menu = event.target.closest(".flow-gap details");
    if (event.key === "Escape" && menu) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
    // Otherwise Enter would save the whole workflow.
    const isInField = event.target.matches("input, select") && !event.isComposing;
    if (event.key === "Enter" && isInField && !event.defaultPrevented) {
      event.preventDefault();
      run(event.target.closest("[data-enter]").dataset.enter);
    }
  });
  // Unfold's select announces a change through jQuery alone.
  const app = form.elements.app;
  if (app) window.django.jQuery(app).on("change", () => run("redraw"));
  showRows();
}

document.querySelectorAll(".flow-builder").forEach(start);
