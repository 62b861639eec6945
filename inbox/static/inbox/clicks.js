// Makes a double click one click. The second would hit whatever moved under the pointer, such as the next row's Delete.

import { isRepeatedClick } from "./store/index.js";

// Not every touch screen counts taps in `detail`, so there the time decides.
const DOUBLE_TAP_MS = 400;

export function ignoreRepeatedClicks(container) {
  let byTouch = false;
  let lastTap = -Infinity;
  // What a page puts in a slot passes through the container, but is not inside it.
  const isButton = ({ target }) => container.contains(target) && target.closest("button, a");
  const drop = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  const listen = (name, listener) => container.addEventListener(name, listener, { capture: true });

  listen("pointerdown", ({ pointerType }) => (byTouch = pointerType === "touch"));
  listen("click", (event) => {
    if (!isButton(event)) return;
    if (isRepeatedClick(event) || (byTouch && event.timeStamp - lastTap < DOUBLE_TAP_MS)) drop(event);
    else if (byTouch) lastTap = event.timeStamp;
  });
  listen("keydown", (event) => {
    byTouch = false;
    if (event.repeat && event.key === "Enter" && isButton(event)) drop(event);
  });
}
