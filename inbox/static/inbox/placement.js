// Puts the panel beside its bell, in the browser's top layer, where no ancestor can clip or contain it.

const GAP = 8;
// With less room than this under the bell, the panel opens upwards if there is more above.
const LEAST_HEIGHT = 320;
const PHONE = "(max-width: 520px)";

/** Shows or hides the panel of the element `host`, and lines it up with the bell. */
export function place(host, bell, panel) {
  const floats = host.isConnected && !panel.hidden && !host.hasAttribute("inline");
  const style = floats && getComputedStyle(host);
  // The top layer has no z-index, so a page that sets one keeps the panel among its own layers.
  const onTop = floats && (matchMedia(PHONE).matches || !style.getPropertyValue("--notify-z-index"));
  if (onTop && panel.showPopover) {
    panel.popover = "manual";
    if (!panel.matches(":popover-open")) panel.showPopover();
  } else {
    panel.removeAttribute("popover");
  }
  if (!floats) return;

  const set = (name, pixels) => panel.style.setProperty(`--panel-${name}`, `${pixels}px`);
  const anchor = bell.getBoundingClientRect();
  const [above, below] = [anchor.top - 2 * GAP, innerHeight - anchor.bottom - 2 * GAP];
  const upwards = below < LEAST_HEIGHT && above > below;
  set("room", upwards ? above : below);

  const { offsetWidth: width, offsetHeight: height } = panel;
  const alignsLeft = (host.getAttribute("placement") === "start") === (style.direction === "ltr");
  const wanted = alignsLeft ? anchor.left : anchor.right - width;
  const left = Math.max(GAP, Math.min(wanted, document.documentElement.clientWidth - width - GAP));
  const origin = panel.hasAttribute("popover") ? { left: 0, top: 0 } : panel.parentElement.getBoundingClientRect();
  set("left", left - origin.left);
  set("top", (upwards ? anchor.top - GAP - height : anchor.bottom + GAP) - origin.top);
}
