// Lets the keyboard and screen readers use the parts of Unfold that only answer to a mouse.

const CLICKABLE = ":is(div, span, h2, h3, li, a:not([href]))[x-on\\:click]:not([role], [x-on\\:click\\.outside], .fixed)";

for (const element of document.querySelectorAll(CLICKABLE)) {
  if (element.querySelector("a[href], button, input, select")) continue;
  element.tabIndex = 0;
  element.role = "button";
  element.addEventListener("keydown", (event) => {
    if (event.target !== element || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    element.click();
  });
}

// An icon is a word in a font, which would be read out beside its label.
for (const icon of document.querySelectorAll(".material-symbols-outlined:not(a, button, [role])")) {
  if (icon.parentElement.textContent.trim() !== icon.textContent.trim()) icon.ariaHidden = true;
}

document.querySelector("#content")?.setAttribute("role", "main");

// In a table of forms, only the column names a box. Rows may be added later.
function labelCells() {
  for (const box of document.querySelectorAll("td[data-label] :is(input, select, textarea)")) {
    box.ariaLabel ??= box.closest("td").dataset.label;
  }
}
labelCells();
document.addEventListener("formset:added", labelCells);
