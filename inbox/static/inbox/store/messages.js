// What each change does to a message and to the counts. These are pure functions.
// @ts-check

import { reuse } from "./observable.js";

/** @import { Counts, Filter, Message } from "./types.js" */

/** @type {Counts} */
export const NO_COUNTS = { count: 0, unseen: 0, sections: {}, tenants: {} };

/**
 * The fields that a change sets, by the stream's name for it.
 * @param {string} change
 * @param {string} until The stream does not say it; any value takes the message out of the inbox.
 * @returns {Partial<Message> | undefined}
 */
export function patchFor(change, until = "later") {
  const now = new Date().toISOString();
  const seen = { seen: true, seen_at: now };
  const unread = { read: false, read_at: null, muted: false };
  return {
    seen,
    read: { ...seen, read: true, read_at: now },
    unread,
    archived: { archived: true },
    unarchived: { archived: false },
    snoozed: { ...unread, seen: false, seen_at: null, archived: false, snoozed_until: until },
    unsnoozed: { snoozed_until: null },
    deleted: { deleted_at: now },
    recalled: { deleted_at: now },
    restored: { deleted_at: null },
  }[change];
}

/** @param {Message} message @param {Partial<Message>} patch @returns {Message} */
export function patched(message, patch) {
  const result = { ...message, ...patch };
  // As on the server, a repeat keeps the first time.
  for (const name of /** @type {const} */ (["read_at", "seen_at", "deleted_at"])) {
    if (result[name] && message[name]) result[name] = message[name];
  }
  return reuse(message, result);
}

/** Whether it is in the inbox, the archive or the snoozed list, as the filter asks. @param {Message} message @param {Filter} filter */
export function isListed({ deleted_at, expires_at, archived, snoozed_until }, filter) {
  if (deleted_at || (expires_at && Date.parse(expires_at) <= Date.now())) return false;
  return !archived === !filter.archived && !snoozed_until === !filter.snoozed;
}

/** All of a filter but the search, which only the server can judge. @param {Message} message @param {Filter} filter */
export function matches(message, filter) {
  const { section, type, tenant, related } = message;
  const values = { section, type, tenant, related_type: related?.type, related_id: related?.id };
  const fits = Object.entries(values).every(([name, value]) => {
    const wanted = filter[/** @type {keyof Filter} */ (name)];
    return !wanted || wanted === value;
  });
  return fits && isListed(message, filter) && (!filter.unread || isUnread(message));
}

/** @param {Message} message */
export function isUnread({ read, muted }) {
  return !read && !muted;
}

/** @param {Counts} counts @param {Message[]} messages @param {Partial<Message>} patch @returns {Counts} */
export function recounted(counts, messages, patch) {
  const result = { ...counts, sections: { ...counts.sections }, tenants: { ...counts.tenants } };
  /** @param {Message} message @param {number} step */
  const add = (message, step) => {
    if (!isUnread(message) || !isListed(message, {})) return;
    result.count += step;
    if (!message.seen) result.unseen += step;
    addTo(result.sections, message.section, step);
    if (message.tenant) addTo(result.tenants, message.tenant, step);
  };
  for (const message of messages) {
    add(patched(message, patch), 1);
    add(message, -1);
  }
  return { ...result, count: Math.max(result.count, 0), unseen: Math.max(result.unseen, 0) };
}

/** @param {Record<string, number>} counts @param {string} name @param {number} step */
function addTo(counts, name, step) {
  counts[name] = (Number(counts[name]) || 0) + step;
  if (counts[name] <= 0) delete counts[name];
}

/** Keeps the object of each message that is unchanged. @param {readonly Message[]} old @param {Message[]} messages */
export function reuseEach(old, messages) {
  const byId = new Map(old.map((message) => [message.id, message]));
  const result = messages.map((message) => reuse(byId.get(message.id), message));
  return result.length === old.length && result.every((message, at) => message === old[at]) ? old : result;
}
