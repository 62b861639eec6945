// Keeps each `[data-live]` part of a page current, and says when it cannot. See admin/live.html.
import { patch } from "./patch.js";

const SLOW_AFTER_MS = 5000;
const GIVE_UP_AFTER_MS = 30000;
const RETRY_MS = 3000;
const LONGEST_PRESS_MS = 3000;

const clock = document.getElementById("live-clock");
const problems = document.querySelectorAll("#live-problems [data-problem]");
const interval = () => Number(clock.dataset.seconds) * 1000;

let updatedAt = Date.now();
let pressedAt = 0;
let problem = "";
let timer = null;
let isRefreshing = false;

function report(found) {
  problem = found;
  document.documentElement.toggleAttribute("data-stale", Boolean(found));
  for (const each of problems) each.hidden = each.dataset.problem !== found;
}

async function load() {
  const response = await fetch(clock.dataset.url, {
    headers: { "X-Refresh": "1" },
    cache: "no-store",
    redirect: "manual", // The only redirect is to the login, which may be on another site.
    signal: AbortSignal.timeout(GIVE_UP_AFTER_MS),
  });
  if (response.type === "opaqueredirect" || response.status === 401) return { failure: "login" };
  if ([403, 404].includes(response.status)) return { failure: "gone" };
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return response.ok && page.getElementById(clock.id) ? { page } : { failure: "error" };
}

// A click is lost if its target moves between the press and the release.
async function released() {
  while (Date.now() - pressedAt < LONGEST_PRESS_MS) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

function show(page) {
  const focused = document.activeElement;
  const home = focused?.closest("[data-live]");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) patch(part, fresh);
  }
  const [fields, fresh] = [document, page].map((each) => each.querySelectorAll("form .readonly"));
  if (fields.length === fresh.length) fields.forEach((field, index) => patch(field, fresh[index]));
  if (home && !focused.isConnected) home.focus({ preventScroll: true });
}

async function refresh() {
  if (document.hidden) return;
  if (!problem && Date.now() - updatedAt > interval() + SLOW_AFTER_MS) report("old");
  const slow = setTimeout(() => report("hung"), SLOW_AFTER_MS);
  const { page, failure } = await load().catch((error) => ({
    failure: error.name === "TimeoutError" ? "hung" : "unreachable",
  }));
  clearTimeout(slow);
  if (page) {
    await released();
    show(page);
    updatedAt = Date.now();
  }
  report(failure ?? "");
  timer = setTimeout(refreshOnce, failure ? RETRY_MS : interval());
}

async function refreshOnce() {
  if (isRefreshing) return;
  clearTimeout(timer);
  isRefreshing = true;
  await refresh().finally(() => (isRefreshing = false));
}

addEventListener("pointerdown", () => (pressedAt = Date.now()), true);
for (const name of ["pointerup", "pointercancel"]) {
  addEventListener(name, () => setTimeout(() => (pressedAt = 0)), true);
}
document.addEventListener("visibilitychange", refreshOnce);
timer = setTimeout(refreshOnce, interval());
