// A person's preferences. Changes show at once, and are saved in order so that the last one wins.
// @ts-check

import { Observable, reuse } from "./observable.js";
import { InboxError } from "./session.js";

/** @import { Preferences, PreferencesChange, PreferencesSnapshot } from "./types.js" */

/** @type {PreferencesSnapshot} */
const EMPTY = { preferences: null, status: "idle", saving: false, error: null };

/** @extends {Observable<PreferencesSnapshot>} */
export class PreferencesStore extends Observable {
  #shared;
  #state;

  /** @type {import("./views.js").View} */
  #view = { refresh: () => this.refresh(), restart: () => this.refresh() };

  /** @param {import("./views.js").Shared} shared */
  constructor(shared) {
    super(EMPTY);
    this.#shared = shared;
    this.#state = stateFor(shared.session);
  }

  refresh = async () => {
    const { status } = this.getSnapshot();
    const state = this.#state;
    if (!this.#shared.isReady(this.#view) || state.isLoading) return;
    state.isLoading = true;
    if (status !== "ready") this.publish({ status: "loading", error: null });
    await this.#inTurn("GET");
    state.isLoading = false;
  };

  /** Takes a body of `PUT /preferences`, and resolves to whether it was saved. @param {PreferencesChange} change */
  update = async (change) => {
    this.check();
    if (!this.#shared.isReady()) return false;
    const hours = change.quiet_hours;
    // The server would take these for no quiet hours at all.
    if (hours?.start && hours.start.slice(0, 5) === hours.end?.slice(0, 5)) {
      this.#shared.fail(new InboxError("EQUAL_QUIET_HOURS", "Quiet hours must start and end at different times."));
      return false;
    }
    return this.#inTurn("PUT", structuredClone(change));
  };

  /** @protected */
  check() {
    if (this.#state.session === this.#shared.session) return;
    this.#state = stateFor(this.#shared.session);
    this.publish(EMPTY);
  }

  /** @protected @param {boolean} isWatched */
  watched(isWatched) {
    this.#shared.watch(this.#view, isWatched);
  }

  /** Loads wait in line too, so that no answer is older than the one before it. @param {string} method @param {PreferencesChange} [change] */
  #inTurn(method, change) {
    const state = this.#state;
    const result = state.queue.then(async () => {
      /** @type {InboxError | null} */
      let error = null;
      try {
        state.saved = await state.session.call(method, "/preferences", change);
      } catch (failure) {
        error = /** @type {InboxError} */ (failure);
      }
      if (change) state.unsaved.shift();
      if (state.session === this.#shared.session) {
        this.#draw(error ? { error, ...(!change && { status: "failed" }) } : { error, status: "ready" });
        if (error && change) this.#shared.fail(error);
      }
      return !error;
    });
    state.queue = result;
    if (change) {
      state.unsaved.push(change);
      this.#draw({});
    }
    return result;
  }

  /** @param {Partial<PreferencesSnapshot>} more */
  #draw(more) {
    const old = this.getSnapshot().preferences;
    const { saved, unsaved } = this.#state;
    this.publish({ preferences: reuse(old, saved && unsaved.reduce(changed, saved)), saving: unsaved.length > 0, ...more });
  }
}

/** @param {import("./session.js").Session} session */
function stateFor(session) {
  return {
    session,
    saved: /** @type {Preferences | null} */ (null),
    unsaved: /** @type {PreferencesChange[]} */ ([]),
    queue: Promise.resolve(true),
    isLoading: false,
  };
}

/**
 * What a change plainly does. What follows from defaults comes with the server's answer.
 * @param {Preferences} before
 * @param {PreferencesChange} change
 */
function changed(before, { quiet_hours, types = {}, channels = [], topics = {}, broadcasts }) {
  const after = structuredClone(before);
  const { available } = after;
  if (quiet_hours !== undefined) after.quiet_hours = quiet_hours;
  after.timezone = quiet_hours?.timezone ?? after.timezone;
  available.broadcasts = broadcasts ?? available.broadcasts;
  for (const topic of available.topics) if (Object.hasOwn(topics, topic.code)) topic.subscribed = topics[topic.code];
  for (const [code, choice] of Object.entries(types)) after.types[code] = choice ? { ...after.types[code], ...choice } : {};
  for (const type of available.types) {
    const { enabled, muted, digest, channels: allowed } = types[type.code] ?? {};
    type.enabled = enabled ?? type.enabled;
    type.muted = muted ?? type.muted;
    if (digest !== undefined) type.digest = digest;
    const selected = new Set(allowed ?? type.selected_channels);
    for (const each of channels) if (each.type === type.code) selected[each.enabled ? "add" : "delete"](each.channel);
    type.selected_channels = [...selected];
  }
  return after;
}
