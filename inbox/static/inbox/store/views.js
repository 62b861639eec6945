// The types of what a store and its views ask of each other.
// @ts-check

/** @import { Changes } from "./changes.js" */
/** @import { Session } from "./session.js" */
/** @import { Failure, Message } from "./types.js" */

/**
 * @typedef {object} View A feed or the preferences, while it has a subscriber.
 * @property {() => void} refresh
 * @property {() => void} restart The person changed, or it or the store started or stopped.
 * @property {() => void} [draw]
 * @property {() => readonly Message[]} [messages] All that it holds, listed or not.
 * @property {(message: Message) => void} [arrived]
 * @property {(change: string, ids: string[], patch?: Partial<Message>) => void} [changed]
 */

/**
 * @typedef {object} Shared What a view needs of its store.
 * @property {Session} session
 * @property {Changes} changes
 * @property {(view?: View) => boolean} isReady
 * @property {(view: View, isWatched: boolean) => void} watch
 * @property {(error: Failure) => void} fail
 */

export {};
