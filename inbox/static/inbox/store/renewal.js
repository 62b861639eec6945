// Asks for a token until one works, with backoff. A timer drives it, so an answer that never comes stops nothing.
// @ts-check

import { backoff, claimsOf } from "./session.js";

const EARLY_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Renewal {
  #ask;
  #asked = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retry;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #early;

  /** @param {(isRepeat: boolean) => void} ask */
  constructor(ask) {
    this.#ask = ask;
  }

  /** Asks at once, unless a token that was asked for has been refused too. */
  begin() {
    if (this.#retry) return;
    const ask = () => {
      this.#retry = setTimeout(ask, backoff(++this.#asked));
      this.#ask(this.#asked > 1);
    };
    if (this.#asked) this.#retry = setTimeout(ask, backoff(this.#asked));
    else ask();
  }

  /** A token has come, which the server has yet to judge. */
  pause() {
    clearTimeout(this.#retry);
    clearTimeout(this.#early);
    this.#retry = undefined;
  }

  /** The server accepts the token, or none is wanted any more. */
  end() {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    this.#asked = 0;
  }

  /** @param {unknown} token @param {() => void} renew */
  beforeExpiry(token, renew) {
    clearTimeout(this.#early);
    const wait = Number(claimsOf(token)?.exp) * 1000 - Date.now() - EARLY_MS;
    // With a short-lived token or a wrong clock, the server's refusal starts the renewal instead.
    if (wait > EARLY_MS) this.#early = setTimeout(renew, Math.min(wait, LONGEST_TIMER_MS));
  }
}
