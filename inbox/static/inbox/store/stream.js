// The live stream, resumed after each break. Unlike EventSource, fetch keeps the token out of the URL.
// @ts-check

import { backoff } from "./session.js";
import { takeSlot } from "./slots.js";

// The server writes at least every 25 seconds; a longer silence is a dead connection.
const SILENCE_MS = 60_000;
// A resumed stream starts 30 seconds early. An event's id is a time in microseconds.
const REMEMBERED_MICROSECONDS = 60e6;
const POLL_MS = 10_000;

export class Stream {
  #session;
  #receive;
  #firstTime = 0;
  #lastTime = 0;
  /** @type {Map<string, number>} */
  #arrivals = new Map();
  /** @type {AbortController | undefined} */
  #connection;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {import("./session.js").Session} session
   * @param {(name: string, data?: any) => void} receive Gets the server's events, and "open", "ended" and "failed".
   */
  constructor(session, receive) {
    this.#session = session;
    this.#receive = receive;
  }

  close() {
    clearTimeout(this.#timer);
    this.#connection?.abort();
    this.#connection = undefined;
  }

  async open(failures = 0) {
    this.close();
    const connection = (this.#connection = new AbortController());
    const isCurrent = () => connection === this.#connection;
    const resumeFrom = this.#lastTime;
    const watch = () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => connection.abort(), SILENCE_MS);
    };
    let wasOpen = false;
    let isPolled = false;
    let failure;
    try {
      // Without a slot it polls: it reads what was missed, up to the counts, and hangs up. Only a page shares connections.
      const isKept = !globalThis.document || (await takeSlot(connection.signal));
      if (!isCurrent()) return;
      watch();
      const headers = resumeFrom ? { "Last-Event-ID": `${resumeFrom}` } : undefined;
      const { body } = await this.#session.fetch("/messages/stream", { headers, signal: connection.signal });
      const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
      for (let unfinished = ""; !isPolled; ) {
        const { value, done } = await reader.read();
        if (done || !isCurrent()) break;
        watch();
        const blocks = (unfinished + value).split("\n\n");
        unfinished = blocks.pop() ?? "";
        for (const { id, event, data } of blocks.map(fieldsOf)) {
          if (event && !wasOpen && isCurrent()) {
            wasOpen = true;
            this.#receive("open", isKept);
          }
          if (event && isCurrent()) this.#take(event, JSON.parse(data), Number(id ?? 0), resumeFrom > 0);
          isPolled ||= !isKept && event === "unread";
        }
      }
    } catch (error) {
      failure = error;
    }
    if (!isCurrent()) return;
    this.close();
    this.#timer = setTimeout(() => this.open(wasOpen ? 1 : failures + 1), isPolled ? POLL_MS : backoff(wasOpen ? 0 : failures));
    if (!isPolled) this.#receive(wasOpen ? "ended" : "failed", failure);
  }

  /** @param {string} name @param {any} data @param {number} time @param {boolean} isResumed */
  #take(name, data, time, isResumed) {
    this.#firstTime ||= time;
    this.#lastTime = Math.max(this.#lastTime, time);
    if (name === "message" || name === "muted") {
      // A snoozed message returns under a new time, and is news again.
      const key = `${data.id}@${time}`;
      if (this.#arrivals.has(key) || (isResumed && time < this.#firstTime)) return;
      this.#arrivals.set(key, time);
      for (const [old, at] of this.#arrivals) {
        if (at > this.#lastTime - REMEMBERED_MICROSECONDS) break;
        this.#arrivals.delete(old);
      }
    }
    this.#receive(name, data);
  }
}

/** @param {string} block @returns {Record<string, string>} */
function fieldsOf(block) {
  return Object.fromEntries(block.split("\n").map((line) => line.split(/: (.*)/s, 2)));
}
