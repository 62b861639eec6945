// The inbox of whoever the token names: it connects the session, the stream, the changes and the views.
// @ts-check

import { Changes, isRepeatedClick } from "./changes.js";
import { Feed } from "./feed.js";
import { patchFor } from "./messages.js";
import { callAll, Observable, reuse } from "./observable.js";
import { PreferencesStore } from "./preferences.js";
import { Renewal } from "./renewal.js";
import { claimsOf, InboxError, Session } from "./session.js";
import { Stream } from "./stream.js";

/** @import { Click, Filter, InboxEvents, InboxOptions, InboxSnapshot, Message } from "./types.js" */
/** @import { Shared, View } from "./views.js" */

const EXPIRY_CHECK_MS = 30_000;
// As much of a language tag as the API takes.
const LANGUAGE_TAG = /^[a-z]{2,3}([-_][a-z0-9]{2,8}){0,3}/i;

/** @type {InboxSnapshot} */
const EMPTY = {
  connection: "idle",
  identity: "",
  unread: { count: 0, sections: {}, tenants: {} },
  unseen: 0,
  sections: [],
  brand: null,
  undo: null,
  error: null,
};

/** @extends {Observable<InboxSnapshot>} */
export class InboxStore extends Observable {
  #options;
  #stream;
  /** @type {Set<View>} */
  #views = new Set();
  /** @type {Record<string, Set<(value: any) => void>>} */
  #handlers = { message: new Set(), unread: new Set(), "token-expired": new Set(), error: new Set() };
  /** One for each `start` that has not been stopped. @type {Set<object>} */
  #starts = new Set();
  /** @type {AbortController | undefined} */
  #running;
  /** Rises whenever a token that is on its way stops being wanted. */
  #tokenRound = 0;
  #renewal = new Renewal((isRepeat) => this.#askForToken(isRepeat));

  #shared = /** @type {Shared} */ ({
    isReady: (view) => Boolean(this.#running && this.#shared.session.token) && (!view || this.#views.has(view)),
    fail: (error) => this.#emit("error", error),
    watch: (view, isWatched) => {
      this.#views[isWatched ? "add" : "delete"](view);
      view.restart();
    },
  });

  /** @param {InboxOptions} options */
  constructor(options) {
    super(EMPTY);
    this.#options = checked({ ...options });
    this.#stream = this.#newSession(options.token);
    this.publish({ identity: this.#shared.session.identity });
    /** @readonly */
    this.preferences = new PreferencesStore(this.#shared);
  }

  /** Connects. The store runs until the function that each `start` returned has been called. */
  start = () => {
    const start = {};
    this.#starts.add(start);
    // A start that is stopped at once, as in React's StrictMode, makes no request.
    queueMicrotask(() => this.#starts.size && !this.#running && this.#run());
    return () => {
      if (this.#starts.delete(start) && !this.#starts.size) this.stop();
    };
  };

  /** Disconnects, and keeps what was loaded. */
  stop = () => {
    this.#starts.clear();
    this.#running?.abort();
    this.#running = undefined;
    this.#tokenRound++;
    this.#renewal.end();
    this.#shared.changes.stop();
    this.#connect();
    this.#eachView((view) => view.restart());
  };

  /** Changes the options that are given. @param {Partial<InboxOptions>} options */
  configure = (options) => {
    const old = this.#options;
    const now = (this.#options = checked({ ...old, ...options }));
    const differs = (/** @type {keyof InboxOptions} */ name) => (old[name] ?? null) !== (now[name] ?? null);
    if (differs("server") || differs("tenant")) this.#replaceSession(now.getToken && !differs("token") ? null : now.token);
    else if (differs("token")) this.#takeToken(now.token);
    else if (!old.getToken !== !now.getToken) this.#connect();
    if (differs("locale")) this.#loadSections();
  };

  /** Forgets the person and their token, as at a sign-out. With `getToken`, it then asks who is there now. */
  reset = () => this.#replaceSession((this.#options.token = null));

  /** Reconnects now, without waiting for the next attempt. */
  retry = () => {
    this.#renewal.end();
    this.#connect();
  };

  /**
   * @template {keyof InboxEvents} Name
   * @param {Name} name
   * @param {(value: InboxEvents[Name]) => void} handler
   */
  on(name, handler) {
    const handlers = this.#handlers[name];
    if (!handlers) throw new TypeError(`There is no event "${name}". Use one of: ${Object.keys(this.#handlers).join(", ")}.`);
    const entry = (/** @type {InboxEvents[Name]} */ value) => handler(value);
    handlers.add(entry);
    return () => void handlers.delete(entry);
  }

  /** A list of messages. It loads once it has a subscriber. @param {Filter} filter @param {{pageSize?: number}} options */
  feed(filter = {}, { pageSize = 20 } = {}) {
    return new Feed(this.#shared, { ...filter }, pageSize);
  }

  markRead = this.#action("read");
  markUnread = this.#action("unread");
  archive = this.#action("archived");
  unarchive = this.#action("unarchived");
  unsnooze = this.#action("unsnoozed");
  delete = this.#action("deleted");

  /** @param {Message | string} message @param {Date | string} until @param {Click} [event] */
  snooze = (message, until, event) => this.#withMessage(message, event, (changes, found) => changes.snooze(found, until));

  /** Clears `unseen`. Call it when the person looks at the inbox. */
  markSeen = async () => this.#shared.isReady() && this.#shared.changes.markSeen(this.#loaded());

  /** Takes back the change that the snapshot's `undo` names. */
  undo = () => this.#shared.changes.undo();

  /** @param {string} name @returns {(message: Message | string, event?: Click) => Promise<boolean>} */
  #action(name) {
    return (message, event) => this.#withMessage(message, event, (changes, found) => changes.change(name, found));
  }

  /**
   * @param {Message | string} message
   * @param {Click | undefined} event
   * @param {(changes: Changes, found: Message) => Promise<boolean>} act
   */
  async #withMessage(message, event, act) {
    if (isRepeatedClick(event) || !this.#shared.isReady()) return false;
    const { session, changes } = this.#shared;
    const id = typeof message === "object" ? message.id : message;
    /** @type {Message | undefined} */
    let found = this.#loaded().find((each) => each.id === id);
    try {
      found ??= typeof message === "object" ? message : await session.get(`/messages/${encodeURIComponent(id)}`);
    } catch (error) {
      if (session === this.#shared.session) this.#emit("error", error);
    }
    return found ? act(changes, changes.shown(found)) : false;
  }

  #loaded() {
    return [...this.#views].flatMap((view) => view.messages?.() ?? []);
  }

  #run() {
    const { signal } = (this.#running = new AbortController());
    // A hidden page gives up its stream: over HTTP/1.1 a browser has only six connections a host.
    globalThis.document?.addEventListener("visibilitychange", this.retry, { signal });
    for (const name of ["online", "offline"]) globalThis.addEventListener?.(name, this.retry, { signal });
    const clock = setInterval(() => this.#draw(), EXPIRY_CHECK_MS);
    signal.addEventListener("abort", () => clearInterval(clock));
    this.#connect();
    this.#eachView((view) => view.restart());
  }

  #connect() {
    const { token, isRefused } = this.#shared.session;
    this.#stream.close();
    this.#renewal.pause();
    if (!this.#running || !(token || isRefused || this.#options.getToken)) return this.publish({ connection: "idle" });
    const isHidden = globalThis.document?.hidden;
    if (token) this.#renewal.beforeExpiry(token, () => this.#fetchToken());
    if (token && !isHidden) this.#stream.open();
    if (isHidden) this.publish({ connection: "paused" });
    else if (this.getSnapshot().connection !== "offline") this.publish({ connection: "connecting" });
    if (this.#running && (!this.#shared.session.token || this.#shared.session.isRefused)) this.#renewal.begin();
  }

  /** @param {boolean} isRepeat */
  #askForToken(isRepeat) {
    if (isRepeat) this.publish({ connection: "offline" });
    this.#fetchToken();
    if (this.#shared.session.isRefused) this.#emit("token-expired");
  }

  async #fetchToken() {
    const { getToken, tenant } = this.#options;
    const round = this.#tokenRound;
    if (!getToken) return;
    try {
      const token = await getToken({ tenant: tenant ?? undefined });
      if (!claimsOf(token)) throw new Error("its answer is not a recipient token");
      if (round === this.#tokenRound) this.#takeToken(token);
    } catch (error) {
      const { token, isRefused } = this.#shared.session;
      if (round !== this.#tokenRound) return;
      console.warn("Notify: getToken failed.", error);
      if (!token || isRefused) this.publish({ connection: "offline" });
    }
  }

  /** @param {string | null | undefined} token */
  #takeToken(token) {
    const { session } = this.#shared;
    const identity = session.identityOf(token);
    // A renewal that failed may have given the text of an error page. The asking goes on.
    if (!identity && token && session.isRefused) return;
    if (!token || !identity || identity !== session.identity) return this.#replaceSession(token);
    this.#tokenRound++;
    session.renew(token);
    this.#connect();
  }

  /** @param {string | null | undefined} token */
  #replaceSession(token) {
    const { changes, session } = this.#shared;
    this.#tokenRound++;
    this.#stream.close();
    if (session.identity && !session.isRefused) this.#renewal.end();
    this.#stream = this.#newSession(token);
    // An empty answer to a renewal may be a sign-out or a failure, so it clears and the asking goes on.
    this.#shared.session.isRefused ||= token === "" && session.isRefused;
    changes.stop();
    this.publish({ ...EMPTY, identity: this.#shared.session.identity, connection: this.#running ? "connecting" : "idle" });
    this.#eachView((view) => view.restart());
    this.#connect();
  }

  /** @param {string | null | undefined} token */
  #newSession(token) {
    const isCurrent = () => session === this.#shared.session;
    /** @type {Session} */
    const session = new Session({ ...this.#options, token }, ({ isRefused }) => {
      if (isCurrent() && this.#running) this.#renewal[isRefused ? "begin" : "end"]();
    });
    this.#shared.session = session;
    this.#shared.changes = new Changes(session, {
      draw: () => isCurrent() && this.#draw(),
      isLive: () => this.getSnapshot().connection === "live",
      saved: (change, ids, patch) => isCurrent() && this.#eachView((view) => view.changed?.(change, ids, patch)),
      fail: (error) => {
        if (!isCurrent()) return;
        // The message may be gone, which the stream has not said.
        if (error.code.startsWith("MESSAGE_")) this.#eachView((view) => view.refresh());
        this.#emit("error", error);
      },
    });
    return new Stream(session, (name, data) => this.#receive(name, data));
  }

  /** @param {string} name @param {any} data */
  #receive(name, data) {
    const { session, changes } = this.#shared;
    if (name === "open") {
      if (!this.getSnapshot().sections.length) this.#loadSections();
      if (!this.getSnapshot().brand) this.#loadBrand();
      // The stream repeats missed messages, but not missed changes.
      this.#eachView((view) => view.refresh());
      this.publish({ connection: data ? "live" : "polling", error: null });
    } else if (name === "ended") {
      this.publish({ connection: "connecting" });
    } else if (name === "failed") {
      // A refused token means offline only once its renewal has failed.
      const error = data instanceof InboxError ? data : null;
      this.publish(error?.status === 401 ? { error } : { connection: "offline", error });
    } else if (name === "message" || name === "muted") {
      this.#eachView((view) => view.arrived?.(data));
      const isNews = !changes.unsnoozed.delete(data.id) && name === "message";
      if (isNews && session === this.#shared.session) this.#emit("message", data);
    } else if (name === "changed") {
      const patch = patchFor(data.change);
      this.#eachView((view) => view.changed?.(data.change, data.ids, patch));
    } else if (name === "unread") {
      changes.count({ tenants: {}, ...data });
      if (session === this.#shared.session) this.#emit("unread", data);
    }
  }

  async #loadSections() {
    const { session } = this.#shared;
    const { locale } = this.#options;
    if (!this.#shared.isReady()) return this.publish({ sections: EMPTY.sections });
    const tabs = await session.get("/messages/tabs", { locale: locale?.match(LANGUAGE_TAG)?.[0] }).catch(() => null);
    if (!tabs?.sections || session !== this.#shared.session || locale !== this.#options.locale) return;
    const sections = tabs.sections.map((/** @type {any} */ { section, title, source }) => ({ section, title, source }));
    this.publish({ sections });
  }

  async #loadBrand() {
    const { session } = this.#shared;
    const brand = await session.get("/messages/brand").catch(() => null);
    if (brand && session === this.#shared.session) this.publish({ brand });
  }

  #draw() {
    this.#eachView((view) => view.draw?.());
    const { counts, offer } = this.#shared.changes;
    const { count, sections, tenants, unseen } = counts;
    this.publish({ unread: reuse(this.getSnapshot().unread, { count, sections, tenants }), unseen, undo: offer });
  }

  /** A subscriber may change the person midway; what was meant for the earlier one then stops. @param {(view: View) => void} call */
  #eachView(call) {
    const { session } = this.#shared;
    for (const view of [...this.#views]) if (session === this.#shared.session) call(view);
  }

  /** @param {keyof InboxEvents} name @param {unknown} [value] */
  #emit(name, value) {
    callAll(this.#handlers[name], value);
  }
}

/** @param {InboxOptions} options */
function checked(options) {
  if (typeof options.server !== "string") throw new TypeError('The option "server" must be Notify\'s address.');
  return options;
}
