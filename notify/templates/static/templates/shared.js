// Small parts that the editors share.

import { el } from "../core/dom.js";

let made = 0;

export const newId = () => `editor-${++made}`;
export const isEmpty = (object) => Object.keys(object).length === 0;
export const without = (object, names) =>
  Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));

/** The id of the app that an element works for, which an add page lets her choose. */
export function appOf(element) {
  const own = element.closest("[app]")?.getAttribute("app");
  const chosen = element.closest("form")?.querySelector("[name=app]")?.value;
  return own || chosen || element.closest("[data-app]")?.dataset.app || "";
}

export function labelled(label, control, className = "") {
  control.id ||= newId();
  return el("div", { class: `e-field ${className}` }, el("label", { for: control.id }, label), control);
}

export function button(label, onclick, className = "w-button") {
  return el("button", { type: "button", class: className, onclick }, label);
}

/** Buttons of which one is pressed. `choices` are pairs of value and label. */
export function segments(label, choices, onpick) {
  const buttons = choices.map(([value, text]) => el("button", { type: "button", value, onclick: () => onpick(value) }, text));
  return el("div", { class: "e-tabs", role: "group", "aria-label": label }, buttons);
}

export function press(group, value) {
  for (const each of group.children) each.ariaPressed = String(each.value === value);
}

/** Takes over a property that was set before the element's module had loaded. */
export function adopt(element, name) {
  if (!Object.hasOwn(element, name)) return;
  const early = element[name];
  delete element[name];
  element[name] = early;
}

/** Enter in a one-line box does this, rather than sending the form. */
export function onEnter(box, act = () => {}) {
  box?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    act();
  });
  return box;
}
