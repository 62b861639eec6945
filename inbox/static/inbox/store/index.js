// The headless inbox: all of its state and logic, and no drawing.
// @ts-check

export { isRepeatedClick } from "./changes.js";
export { InboxError } from "./session.js";
export { InboxStore } from "./store.js";
export * from "./types.js";
