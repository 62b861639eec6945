// Asks before a page is left with changes that were not saved.

const GUARDED = "form[data-guard], body.change-form #content-main > form[id$=_form]";
const unsaved = new Set();

export const markUnsaved = (form) => void unsaved.add(form);
export const markSaved = (form) => void unsaved.delete(form);

function notice({ target }) {
  const form = target.closest?.(GUARDED);
  if (form && !target.closest("[data-unguarded]")) markUnsaved(form);
}

document.addEventListener("input", notice);
document.addEventListener("change", notice);
// On the window, so that whatever would stop the form has had its turn.
window.addEventListener("submit", (event) => {
  const opensElsewhere = event.submitter?.formTarget || event.target.target;
  if (!event.defaultPrevented && !opensElsewhere) markSaved(event.target);
});
window.addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

// A form that came back refused holds work that is stored nowhere.
for (const form of document.querySelectorAll(GUARDED)) {
  if (form.querySelector(".errornote, .errorlist")) markUnsaved(form);
}
