// Optimistic changes. Each is laid over what the server said until it is saved, so to roll one back is to drop it.
// @ts-check

import { isListed, isUnread, NO_COUNTS, patched, patchFor, recounted } from "./messages.js";
import { InboxError } from "./session.js";

/** @import { Click, Counts, Filter, Message, Undo } from "./types.js" */
/** @typedef {(counts: Counts) => Counts} Recount */
/** @typedef {{ids: Set<string>, patch: Partial<Message>, recount: Recount, done?: Promise<unknown>}} Change */

const UNDO_MS = 8_000;
// By then the stream has told of any count that a saved change moved.
const SETTLE_MS = 3_000;
const SEEN_RETRY_MS = 5_000;

/** @type {Record<string, string>} */
const VERBS = { archived: "archive", unarchived: "unarchive", snoozed: "snooze", unsnoozed: "unsnooze", restored: "restore" };
/** @type {Record<string, string>} */
const OPPOSITES = { deleted: "restored", archived: "unarchived", snoozed: "unsnoozed" };

/** The second click of a double click, or a key held down. It would hit whatever moved under it. @param {Click} [event] */
export function isRepeatedClick(event) {
  return Number(event?.detail) > 1 || Boolean(event?.repeat);
}

export class Changes {
  /** @type {Undo | null} */
  offer = null;
  /** The ids that this page took out of their snooze: their return is no news. @type {Set<string>} */
  unsnoozed = new Set();
  #session;
  #host;
  /** @type {Set<Change>} */
  #unsaved = new Set();
  /** The changes that `#base` does not count yet. @type {Set<Change>} */
  #uncounted = new Set();
  #base = NO_COUNTS;
  #latest = NO_COUNTS;
  #seenFailedAt = -Infinity;
  /** @type {(() => Promise<boolean>) | undefined} */
  #takeBack;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #undoTimer;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #settleTimer;

  /**
   * @param {import("./session.js").Session} session
   * @param {{
   *   draw(): void, isLive(): boolean, fail(error: InboxError): void,
   *   saved(change: string, ids: string[], patch: Partial<Message>): void,
   * }} host
   */
  constructor(session, host) {
    this.#session = session;
    this.#host = host;
  }

  get counts() {
    return [...this.#uncounted].reduce((counts, change) => change.recount(counts), this.#base);
  }

  /** Takes the stream's counts. They wait while a change is unsaved, since they may or may not include it. @param {Counts} counts */
  count(counts) {
    this.#latest = counts;
    this.#settle();
  }

  /** A message with the unsaved changes. @param {Message} message */
  shown(message) {
    for (const { ids, patch } of this.#unsaved) if (ids.has(message.id)) message = patched(message, patch);
    return message;
  }

  /** @param {string} name @param {Message} message @param {string} [until] */
  async change(name, message, until) {
    const patch = patchFor(name, until) ?? {};
    const after = patched(message, patch);
    if (after === message) return false;
    const { id } = message;
    const save = () => this.#save(name, id, until);
    if (name === "unsnoozed") this.unsnoozed.add(id);
    const offer = OPPOSITES[name] && /** @type {Undo} */ ({ kind: name, count: 1, message, until });
    if (offer) this.#offer(offer, () => this.#reverse(name, message, after));
    if (await this.#run(name, [message], patch, save)) return true;
    this.unsnoozed.delete(id);
    if (offer === this.offer) this.withdraw();
    return false;
  }

  /** @param {Filter} filter @param {readonly Message[]} listed */
  async readAll(filter, listed) {
    const messages = listed.filter(({ read }) => !read);
    const given = Object.entries(filter).filter(([, value]) => value);
    const save = async () => {
      const body = { ...Object.fromEntries(given), undoable: true };
      const { updated, undo_token } = await this.#session.call("POST", "/messages/read-all", body);
      const unmark = () => this.#session.call("POST", "/messages/read-all/undo", { undo_token });
      const read = messages.map((message) => ({ ...message, read: true, seen: true }));
      const takeBack = () => this.#run("unread", read, { read: false, read_at: null }, unmark);
      if (undo_token) this.#offer({ kind: "readAll", count: updated }, takeBack);
    };
    const isEverything = given.every(([name]) => name === "unread");
    return this.#run("read", messages, patchFor("read") ?? {}, save, isEverything ? () => NO_COUNTS : undefined);
  }

  /** @param {Message[]} listed */
  async markSeen(listed) {
    // A view calls this whenever something is unseen, and so again after each rollback.
    if (!this.counts.unseen || Date.now() < this.#seenFailedAt + SEEN_RETRY_MS) return false;
    const messages = listed.filter((message) => isUnread(message) && isListed(message, {}));
    const save = () =>
      this.#session.call("POST", "/messages/seen-all", {}).catch((error) => {
        this.#seenFailedAt = Date.now();
        throw error;
      });
    return this.#run("seen", messages, patchFor("seen") ?? {}, save, (counts) => ({ ...counts, unseen: 0 }));
  }

  /** @param {Message} message @param {Date | string} until */
  async snooze(message, until) {
    const time = new Date(until);
    if (!(+time > Date.now())) {
      this.#host.fail(new InboxError("SNOOZE_NOT_IN_FUTURE", `A snooze needs a time in the future, not "${until}".`));
    } else if (message.expires_at && +time >= Date.parse(message.expires_at)) {
      this.#host.fail(new InboxError("SNOOZE_AFTER_EXPIRY", `This message expires at ${message.expires_at}, before it would return.`));
    } else {
      return this.change("snoozed", message, time.toISOString());
    }
    return false;
  }

  async undo() {
    const takeBack = this.#takeBack;
    this.withdraw();
    return takeBack?.() ?? false;
  }

  withdraw() {
    clearTimeout(this.#undoTimer);
    this.offer = null;
    this.#takeBack = undefined;
    this.#host.draw();
  }

  stop() {
    clearTimeout(this.#settleTimer);
    this.withdraw();
  }

  /** @param {string} name @param {string} id @param {string} [until] */
  #save(name, id, until) {
    const path = `/messages/${encodeURIComponent(id)}`;
    if (name === "deleted") return this.#session.call("DELETE", `${path}?undoable=true`);
    return this.#session.call("POST", `${path}/${VERBS[name] ?? name}`, until ? { until } : undefined);
  }

  /** @param {Undo} offer @param {() => Promise<boolean>} takeBack */
  #offer(offer, takeBack) {
    clearTimeout(this.#undoTimer);
    this.offer = offer;
    this.#takeBack = takeBack;
    this.#undoTimer = setTimeout(() => this.withdraw(), UNDO_MS);
  }

  /** @param {string} name @param {Message} before @param {Message} after @returns {Promise<boolean>} */
  async #reverse(name, before, after) {
    if (name !== "snoozed") return this.change(OPPOSITES[name], after);
    if (before.snoozed_until) return this.change("snoozed", after, before.snoozed_until);
    // A snooze also made it unread, and took it out of the archive.
    const back = this.change("unsnoozed", after);
    if (before.read) this.change("read", { ...after, snoozed_until: null });
    if (before.archived) this.#run("archived", [before], { archived: true }, () => this.#save("archived", before.id));
    return back;
  }

  /**
   * @param {string} name
   * @param {Message[]} messages
   * @param {Partial<Message>} patch
   * @param {() => Promise<unknown>} save
   * @param {Recount} recount
   */
  async #run(name, messages, patch, save, recount = (counts) => recounted(counts, messages, patch)) {
    const ids = messages.map(({ id }) => id);
    // Changes to one message are saved in the order they were made, so that the last one wins.
    const earlier = [...this.#unsaved].filter((other) => ids.some((id) => other.ids.has(id)));
    const saving = earlier.length ? Promise.all(earlier.map(({ done }) => done)).then(save) : save();
    const done = saving.then(
      () => null,
      (/** @type {InboxError} */ error) => error,
    );
    const change = { ids: new Set(ids), patch, recount, done };
    this.#unsaved.add(change);
    this.#uncounted.add(change);
    this.#host.draw();

    const error = await done;
    this.#unsaved.delete(change);
    if (error) this.#uncounted.delete(change);
    else this.#host.saved(name, ids, patch);
    if (this.#latest !== this.#base) this.#settle();
    clearTimeout(this.#settleTimer);
    if (this.#uncounted.size) this.#settleTimer = setTimeout(() => this.#host.isLive() && this.#settle(), SETTLE_MS);
    this.#host.draw();
    // Nobody asked for "seen", so nobody is told that it failed.
    if (error && name !== "seen") this.#host.fail(error);
    return !error;
  }

  #settle() {
    if (this.#unsaved.size) return;
    this.#base = this.#latest;
    this.#uncounted.clear();
    this.#host.draw();
  }
}
