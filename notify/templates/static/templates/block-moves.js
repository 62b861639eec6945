// Moves a block's card: one step at a time, or by dragging with a mouse or a finger.

import { el } from "../core/dom.js";
import { KINDS } from "./block-kinds.js";

const EDGE_PIXELS = 90; // Near the window's top or bottom, a drag scrolls.

const columnsOf = (card) => [...card.querySelectorAll(".e-list")];
const isTopOnly = (card) => KINDS[card.block.type].isTopOnly;

/** Each place where the card may stand, in reading order: a list, and the card after it there. */
function places(root, card) {
  const within = (list) => [
    ...[...list.children].filter((each) => each !== card).flatMap((each) => [
      { list, before: each },
      ...(isTopOnly(card) ? [] : columnsOf(each).flatMap(within)),
    ]),
    { list, before: null },
  ];
  return within(root);
}

/** The next place up (-1) or down (1). Steps lead into and through columns. */
export function nextPlace(root, card, step) {
  const all = places(root, card);
  return all[all.findIndex(({ list, before }) => list === card.parentElement && before === card.nextElementSibling) + step];
}

function placeAt(root, card, x, y) {
  const column = isTopOnly(card) ? null : document.elementFromPoint(x, y)?.closest(".e-column");
  const list = column && root.contains(column) ? column.querySelector(".e-list") : root;
  const isBelow = (each) => {
    const { top, height } = each.getBoundingClientRect();
    return each !== card && y < top + height / 2;
  };
  return { list, before: [...list.children].find(isBelow) ?? null };
}

function scrollerOf(element) {
  if (!element || element === document.body) return window;
  const scrolls = element.scrollHeight > element.clientHeight && /auto|scroll/.test(getComputedStyle(element).overflowY);
  return scrolls ? element : scrollerOf(element.parentElement);
}

export function makeDraggable(handle, root, card, onmove) {
  handle.addEventListener("pointerdown", (down) => {
    if (down.button || handle.matches(":disabled")) return;
    const dragging = new AbortController();
    const listen = (target, name, act) => target.addEventListener(name, act, { signal: dragging.signal });
    const line = el("div", { class: "e-drop" });
    let place = null;
    const end = () => {
      dragging.abort();
      line.remove();
      card.classList.remove("is-dragged");
    };
    handle.setPointerCapture(down.pointerId);
    listen(handle, "pointermove", ({ clientX: x, clientY: y }) => {
      if (!place && Math.hypot(x - down.clientX, y - down.clientY) < 5) return;
      card.classList.add("is-dragged");
      place = placeAt(root, card, x, y);
      const { left, width, bottom } = place.list.getBoundingClientRect();
      const top = place.before ? place.before.getBoundingClientRect().top - 6 : bottom;
      Object.assign(document.body.appendChild(line).style, { left: `${left}px`, top: `${top}px`, width: `${width}px` });
      if (y < EDGE_PIXELS || y > innerHeight - EDGE_PIXELS) scrollerOf(root).scrollBy(0, y < EDGE_PIXELS ? -20 : 20);
    });
    listen(handle, "pointerup", () => (end(), place && onmove(place)));
    listen(handle, "pointercancel", end);
    listen(document, "keydown", ({ key }) => key === "Escape" && end());
  });
}
