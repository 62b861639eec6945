// Makes an element read like a fresh copy of itself by changing only what differs, so that the
// focus, a selection and an element under the pointer all stay.

// A control is never reused for another purpose: "Pause" must not turn into "Cancel" under a finger.
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const target = node.getAttribute("action") ?? node.getAttribute("href") ?? "";
  const name = node.getAttribute("name");
  return [node.nodeName, node.id, node.dataset.key, name, target.split("?")[0]].join("|");
}

function patchText(node, text) {
  if (node.data === text) return;
  let start = 0;
  while (node.data[start] === text[start]) start += 1;
  let end = 0;
  const room = Math.min(node.length, text.length) - start;
  while (end < room && node.data.at(-1 - end) === text.at(-1 - end)) end += 1;
  node.replaceData(start, node.length - start - end, text.slice(start, text.length - end));
}

function patchAttributes(element, fresh) {
  for (const name of element.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

const isBlank = (node) => node.nodeType === Node.TEXT_NODE && !node.data.trim();

// White space is kept out of the matching: it would pair up with any other, and skip what is between.
const kind = (node) => (isBlank(node) ? "" : identity(node));

function patchChildren(element, fresh) {
  let next = element.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    const key = kind(wanted);
    let match = next;
    while (key && match && kind(match) !== key) match = match.nextSibling;
    if (!match || kind(match) !== key) {
      element.insertBefore(wanted, next);
      continue;
    }
    while (next !== match) next = drop(next);
    patch(match, wanted);
    next = match.nextSibling;
  }
  while (next) next = drop(next);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

export function patch(node, fresh) {
  if (node instanceof Element) {
    patchAttributes(node, fresh);
    patchChildren(node, fresh);
  } else {
    patchText(node, fresh.data);
  }
}
