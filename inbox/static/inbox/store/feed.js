// One filtered list of messages, in pages, kept up to date by the stream.
// @ts-check

import { isRepeatedClick } from "./changes.js";
import { isListed, matches, patched, reuseEach } from "./messages.js";
import { Observable } from "./observable.js";

/** @import { Click, Failure, FeedSnapshot, Filter, Message, Status } from "./types.js" */
/** @typedef {(messages: readonly Message[]) => readonly Message[]} Edit */

const MAX_PAGE_SIZE = 200;
// How many new messages a refresh reads past, to reach the last one that was shown.
const MAX_CATCH_UP = 200;

/** @extends {Observable<FeedSnapshot>} */
export class Feed extends Observable {
  #shared;
  #session;
  #pageSize;
  #firstFilter;
  #filter;
  /** As the server has them. One that left stays here unlisted, so that an undo finds its place. @type {readonly Message[]} */
  #messages = [];
  /** @type {string | null} */
  #nextPage = null;
  /** @type {Status} */
  #status = "idle";
  /** @type {Failure | null} */
  #error = null;
  #failedOnMore = false;
  /** The load under way, with what happened since it began. @type {{edits: Edit[], again?: boolean, more?: boolean} | null} */
  #loading = null;

  /** @type {import("./views.js").View} */
  #view = {
    draw: () => this.#draw(),
    refresh: () => this.refresh(),
    restart: () => this.#restart(),
    messages: () => this.#messages,
    arrived: (message) => this.#arrived(message),
    changed: (change, ids, patch) => this.#changed(change, ids, patch),
  };

  /** @param {import("./views.js").Shared} shared @param {Filter} filter @param {number} pageSize */
  constructor(shared, filter, pageSize) {
    super({ messages: [], filter, status: "idle", hasMore: false, error: null });
    if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > MAX_PAGE_SIZE) {
      throw new RangeError(`pageSize must be a whole number from 1 to ${MAX_PAGE_SIZE}.`);
    }
    this.#shared = shared;
    this.#session = shared.session;
    this.#pageSize = pageSize;
    this.#firstFilter = this.#filter = filter;
  }

  /** Changes the given parts of the filter, and starts from the first page. @param {Filter} change */
  setFilter = (change) => {
    const old = /** @type {Record<string, unknown>} */ (this.getSnapshot().filter);
    if (Object.entries(change).every(([name, value]) => (old[name] || "") === (value || ""))) return;
    this.#clear({ ...old, ...change });
    this.#restart();
  };

  /** Loads what is shown again, however many pages that is. */
  refresh = () => {
    if (this.#loading) this.#loading.again = true;
    else this.#load(false);
  };

  loadMore = () => {
    if (!this.getSnapshot().hasMore) return;
    if (!this.#loading) this.#load(true);
    else this.#loading.more ??= true;
  };

  /** Repeats the load that failed. */
  retry = () => (this.#failedOnMore ? this.loadMore() : this.refresh());

  /** Marks all that the filter finds as read, loaded or not. @param {Click} [event] */
  markAllRead = async (event) => {
    const { filter, messages } = this.getSnapshot();
    if (isRepeatedClick(event) || filter.snoozed || !this.#shared.isReady()) return false;
    return this.#shared.changes.readAll(filter, messages);
  };

  /** Even a feed that nobody follows forgets the earlier person. @protected */
  check() {
    if (this.#session === this.#shared.session) return;
    const filter = this.#session.identity ? this.#firstFilter : this.#filter;
    this.#session = this.#shared.session;
    this.#clear(filter);
    this.#draw();
  }

  /** @protected @param {boolean} isWatched */
  watched(isWatched) {
    this.#shared.watch(this.#view, isWatched);
  }

  /** @param {Filter} filter */
  #clear(filter) {
    this.#filter = filter;
    this.#messages = [];
    this.#nextPage = this.#error = this.#loading = null;
    this.#status = "idle";
  }

  #restart() {
    this.check();
    this.#loading = null;
    if (this.#status === "loading") this.#status = this.#messages.length ? "ready" : "idle";
    this.#load(false);
    this.#draw();
  }

  /** @param {boolean} isMore */
  async #load(isMore) {
    this.check();
    if (!this.#shared.isReady(this.#view)) return;
    const session = this.#session;
    const filter = this.#filter;
    /** @type {{edits: Edit[], again?: boolean, more?: boolean}} */
    const load = (this.#loading = { edits: [], more: isMore ? false : undefined });
    const shown = isMore ? [] : this.getSnapshot().messages;
    let messages = isMore ? this.#messages : [];
    let page_token = isMore ? this.#nextPage : null;
    let error = null;
    this.#status = "loading";
    this.#error = null;
    this.#draw();
    try {
      do {
        const page_size = Math.min(Math.max(shown.length - messages.length, this.#pageSize), MAX_PAGE_SIZE);
        const page = await session.get("/messages", { ...filter, page_size, page_token });
        const known = new Set(messages.map(({ id }) => id));
        messages = [...messages, ...page.items.filter((/** @type {Message} */ { id }) => !known.has(id))];
        page_token = page.next_page_token;
      } while (load === this.#loading && page_token && !covers(messages, shown));
    } catch (failure) {
      error = /** @type {Failure} */ (failure);
    }
    this.check();
    if (load !== this.#loading) return;
    this.#loading = null;
    this.#error = error;
    this.#status = error ? "failed" : "ready";
    this.#failedOnMore = isMore && Boolean(error);
    if (!error) {
      // The answer may be older than what the stream has said since.
      this.#messages = reuseEach(this.#messages, [...load.edits.reduce((list, edit) => edit(list), messages)]);
      this.#nextPage = page_token;
    }
    this.#draw();
    if (load.again) this.refresh();
    if (load.more && !error) this.loadMore();
  }

  /** @param {Message} message */
  #arrived(message) {
    const filter = this.#filter;
    const others = (/** @type {readonly Message[]} */ list) => list.filter(({ id }) => id !== message.id);
    if (filter.snoozed) return this.#edit(others);
    if (!matches(message, filter)) return;
    const isThere = (/** @type {readonly Message[]} */ list) => list.some((each) => each.id === message.id && isListed(each, filter));
    const top = this.#messages[0];
    // Only the server knows what a search finds, and where a message that was sent earlier belongs.
    if (filter.q || (top && !isThere(this.#messages) && isOlder(message, top))) return this.refresh();
    this.#edit((list) => (isThere(list) ? list : [message, ...others(list)]));
  }

  /** @param {string} change @param {string[]} ids @param {Partial<Message>} [patch] */
  #changed(change, ids, patch) {
    const { archived, snoozed, unread } = this.#filter;
    const known = new Set(this.#messages.map(({ id }) => id));
    const concerned = new Set(ids);
    if (!patch || (snoozed && change === "snoozed")) return this.refresh();
    // Marking one unread unmutes it, and undoing read-all does not. The stream calls both "unread".
    const isUnclear = change === "unread" && this.#messages.some(({ id, muted }) => muted && concerned.has(id));
    this.#edit((list) => list.map((message) => (concerned.has(message.id) ? patched(message, patch) : message)));
    const entering = ["restored", archived ? "archived" : "unarchived", unread && "unread"];
    const isMissing = entering.includes(change) && (this.#loading || ids.some((id) => !known.has(id)));
    if (isMissing || isUnclear || change === "unsnoozed") this.refresh();
  }

  /** @param {Edit} edit */
  #edit(edit) {
    this.#loading?.edits.push(edit);
    this.#messages = edit(this.#messages);
    this.#draw();
  }

  #draw() {
    const { messages: old } = this.getSnapshot();
    const filter = this.#filter;
    const shown = this.#messages.map((message) => this.#shared.changes.shown(message));
    const messages = Object.freeze(reuseEach(old, shown.filter((message) => isListed(message, filter))));
    this.publish({ messages, filter, status: this.#status, hasMore: Boolean(this.#nextPage), error: this.#error });
  }
}

/** Whether a refresh has come as far down as the person had. @param {readonly Message[]} loaded @param {readonly Message[]} shown */
function covers(loaded, shown) {
  const last = shown.at(-1);
  if (!last || loaded.some(({ id }) => id === last.id) || loaded.length >= shown.length + MAX_CATCH_UP) return true;
  return loaded.length >= shown.length && isOlder(loaded[loaded.length - 1], last);
}

/** @param {Message} one @param {Message} other */
function isOlder(one, other) {
  return Date.parse(one.sent_at) < Date.parse(other.sent_at);
}
