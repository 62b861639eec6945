// Builds elements. Text is always added as text, never parsed.

const PROPERTIES = ["value", "checked", "selected"];

/** An attribute that is false or null is left out, and `onclick` and its like add listeners. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  node.append(...children.flat().filter((child) => child != null && child !== false));
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (!PROPERTIES.includes(name)) node.setAttribute(name, value === true ? "" : value);
  }
  // Last, since what a value means may depend on the attributes.
  for (const name of PROPERTIES) if (attributes[name] != null) node[name] = attributes[name];
  return node;
}

export function icon(name) {
  return el("span", { class: "material-symbols-outlined", "aria-hidden": "true" }, name);
}

export function iconButton(name, label, onclick) {
  const attributes = { type: "button", class: "w-icon-button", "aria-label": label, title: label };
  return el("button", { ...attributes, onclick }, icon(name));
}

export function addButton(label, onclick, attributes = {}) {
  return el("button", { type: "button", class: "w-add", onclick, ...attributes }, icon("add"), label);
}

/** `choices` are pairs of value and label. */
export function select(label, choices, value, onpick) {
  const options = choices.map(([each, text]) => el("option", { value: each }, text));
  const onchange = (event) => onpick(event.target.value);
  return el("select", { class: "w-input", "aria-label": label, value, onchange }, options);
}
