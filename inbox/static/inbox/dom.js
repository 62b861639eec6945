// Builds elements. Strings only ever become text nodes, so a message cannot carry markup.

const SVG = "http://www.w3.org/2000/svg";

const ICONS = {
  bell: "M6 9a6 6 0 0 1 12 0c0 5 2 7 2 7H4s2-2 2-7M10 20a2.3 2.3 0 0 0 4 0",
  search: "M4 11a7 7 0 1 0 14 0 7 7 0 0 0-14 0M20 20l-4-4",
  read: "M5 12.5l4.5 4.5L19 7.5",
  readAll: "M2 12.5L6.5 17 16 7.5M12 16.5l.5.5L22 7.5",
  unread: "M3.5 6h17v12h-17zM4 7l8 6 8-6",
  snooze: "M4 12a8 8 0 1 0 16 0 8 8 0 0 0-16 0M12 8v4l3 2",
  unsnooze: "M4 12a8 8 0 1 0 16 0 8 8 0 0 0-16 0M12 16V8M9 11l3-3 3 3",
  archive: "M3.5 5h17v4h-17zM5 9v10h14V9M10 13h4",
  unarchive: "M3.5 5h17v4h-17zM5 9v10h14V9M12 16.5v-4M10 14l2-2 2 2",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  preferences: "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0 2 2 0 0 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 0 0-4 0",
  back: "M15 5l-7 7 7 7",
  close: "M6 6l12 12M18 6L6 18",
  alert: "M12 4l9 16H3zM12 10v4M12 17v.1",
  tray: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
};

/** An element. `onclick` and its kin become listeners; empty attributes and children are dropped. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

export function iconButton(name, label, onclick, attributes = {}) {
  const named = { type: "button", class: `tool ${name}`, title: label, "aria-label": label };
  return el("button", { ...named, "data-focus": name, onclick, ...attributes }, icon(name));
}

/** What an empty or failed view shows. */
export function notice(iconName, title, ...more) {
  return el("div", { class: "notice" }, icon(iconName), el("strong", {}, title), ...more);
}

export function spinner(strings) {
  return el("div", { class: "spinner", role: "img", "aria-label": strings.loading });
}

export function isWebUrl(text) {
  return /^https?:\/\//i.test(text ?? "");
}

/** Replaces a container's children, and keeps the keyboard on the control that it was on. */
export function redraw(container, ...children) {
  const active = container.getRootNode().activeElement;
  const name = container.contains(active) ? active.dataset.focus : null;
  container.replaceChildren(...children.flat().filter(Boolean));
  if (name) container.querySelector(`[data-focus="${CSS.escape(name)}"]`)?.focus();
}

export function shortCount(count) {
  return count > 99 ? "99+" : String(count);
}
