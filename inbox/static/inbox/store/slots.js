// Over HTTP/1.1 all windows of a browser share six connections a host, so only a few may keep a stream.
// @ts-check

const SLOTS = 3;

/** A lock is freed a moment after its release. Waiting for that lets a window take its own again. @type {unknown} */
let freed;

/** Whether a stream may stay open. Its slot is held until the signal aborts. @param {AbortSignal} signal */
export async function takeSlot(signal) {
  await freed;
  try {
    for (let slot = 0; slot < SLOTS; slot++) {
      const isTaken = await new Promise((answer, fail) => {
        const held = navigator.locks.request(`notify-stream-${slot}`, { ifAvailable: true }, (lock) => {
          answer(Boolean(lock));
          if (lock && !signal.aborted) return new Promise((release) => signal.addEventListener("abort", () => release(void (freed = held))));
        });
        held.catch(fail);
      });
      if (isTaken) return true;
    }
    return false;
  } catch {
    return true; // The page has no locks, or may not use them.
  }
}
