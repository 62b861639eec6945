// The store's public types.
// @ts-check

/** @typedef {import("./feed.js").Feed} Feed */
/** @typedef {import("./preferences.js").PreferencesStore} PreferencesStore */
/** @typedef {import("./session.js").InboxError} Failure */

/**
 * @typedef {object} InboxOptions
 * @property {string} server Notify's address.
 * @property {string | null} [token] A recipient token.
 * @property {((wanted: {tenant: string | undefined}) => string | Promise<string>) | null} [getToken]
 *   Gets a recipient token from your server, whenever one is needed.
 * @property {string | null} [tenant] Holds the inbox to one tenant.
 * @property {string | null} [locale] The language of the sections' titles.
 */

/**
 * @typedef {object} Message
 * @property {string} id
 * @property {string} notification_id
 * @property {string | null} tenant
 * @property {string} section
 * @property {string} type
 * @property {string} title
 * @property {string | null} summary
 * @property {string | null} body
 * @property {string | null} body_html A Markdown body as safe HTML. Every other text is plain.
 * @property {string | null} icon_url
 * @property {string | null} image_url
 * @property {Action | null} action
 * @property {Card | null} card
 * @property {"low" | "normal" | "high" | "urgent"} priority
 * @property {{id?: string, name?: string | null, avatar_url?: string | null} | null} sender
 * @property {string | null} group
 * @property {Record<string, string> | null} related
 * @property {Record<string, unknown>} metadata
 * @property {boolean} read
 * @property {string | null} read_at
 * @property {boolean} seen
 * @property {string | null} seen_at
 * @property {boolean} muted
 * @property {boolean} archived
 * @property {string | null} snoozed_until
 * @property {string | null} deleted_at
 * @property {string} sent_at
 * @property {string | null} expires_at
 */

/** @typedef {{type: string, param: string}} Action */

/**
 * @typedef {object} Card
 * @property {string | null} [title]
 * @property {string | null} [text]
 * @property {string | null} [image_url]
 * @property {{label: string, value: string}[]} [fields]
 * @property {{label: string, url?: string | null, value?: string | null}[]} [buttons]
 */

/**
 * @typedef {object} Filter
 * @property {string} [section]
 * @property {string} [q] Words that must all occur.
 * @property {boolean} [unread] Only unread messages.
 * @property {boolean} [archived] The archive in place of the inbox.
 * @property {boolean} [snoozed] The snoozed messages in place of the inbox.
 * @property {string} [type]
 * @property {string} [tenant]
 * @property {string} [related_type]
 * @property {string} [related_id]
 */

/** @typedef {{count: number, sections: Record<string, number>, tenants: Record<string, number>}} Unread */
/** @typedef {Unread & {unseen: number}} Counts */
/** @typedef {{section: string, title: string, source: string}} Section */
/** @typedef {{accent: string, on_accent: string}} Accent */
/** @typedef {{name: string | null, logo_url: string | null, color: string | null, light: Accent, dark: Accent}} Brand */
/** @typedef {"idle" | "connecting" | "live" | "polling" | "paused" | "offline"} Connection */
/** @typedef {"idle" | "loading" | "ready" | "failed"} Status */
/** @typedef {{detail?: unknown, repeat?: boolean}} Click The event that asked for a change. */

/**
 * @typedef {object} Undo
 * @property {"deleted" | "archived" | "snoozed" | "readAll"} kind
 * @property {number} count
 * @property {Message} [message]
 * @property {string} [until]
 */

/**
 * @typedef {object} InboxSnapshot
 * @property {Connection} connection
 * @property {string} identity Differs for each person and tenant. Empty without a token.
 * @property {Unread} unread
 * @property {number} unseen
 * @property {readonly Section[]} sections
 * @property {Brand | null} brand
 * @property {Undo | null} undo The change that `undo()` would take back.
 * @property {Failure | null} error Why the stream last failed to connect.
 */

/**
 * @typedef {object} FeedSnapshot
 * @property {readonly Message[]} messages
 * @property {Filter} filter
 * @property {Status} status
 * @property {boolean} hasMore
 * @property {Failure | null} error
 */

/**
 * @typedef {{
 *   message: Message,
 *   unread: Omit<Counts, "tenants"> & Partial<Counts>,
 *   "token-expired": undefined,
 *   error: Failure,
 * }} InboxEvents
 */

/** @typedef {{start: string, end: string, timezone?: string | null}} QuietHours */
/** @typedef {{frequency: string, at?: string, weekdays?: string[], timezone?: string | null}} Digest */

/**
 * @typedef {object} TypeChoice
 * @property {boolean | null} [enabled]
 * @property {boolean | null} [muted]
 * @property {string[] | null} [channels]
 * @property {number | null} [frequency_limit]
 * @property {Digest | null} [digest]
 */

/**
 * @typedef {object} AvailableType
 * @property {string} code
 * @property {string} name
 * @property {string[]} channels
 * @property {string[]} optional_channels
 * @property {string[]} selected_channels
 * @property {boolean} mandatory
 * @property {boolean} enabled
 * @property {boolean} muted
 * @property {boolean} offers_digest
 * @property {Digest | null} digest
 */

/**
 * @typedef {object} Preferences
 * @property {QuietHours | null} quiet_hours
 * @property {string} timezone Where the quiet hours apply.
 * @property {Record<string, TypeChoice>} types
 * @property {string | null} tenant
 * @property {{
 *   types: AvailableType[],
 *   topics: {code: string, name: string, subscribed: boolean}[],
 *   broadcasts: boolean,
 * }} available
 */

/**
 * @typedef {object} PreferencesChange
 * @property {QuietHours | null} [quiet_hours]
 * @property {Record<string, TypeChoice | null>} [types]
 * @property {{type: string, channel: string, enabled: boolean}[]} [channels]
 * @property {Record<string, boolean>} [topics]
 * @property {boolean} [broadcasts]
 */

/**
 * @typedef {object} PreferencesSnapshot
 * @property {Preferences | null} preferences
 * @property {Status} status
 * @property {boolean} saving
 * @property {Failure | null} error
 */

export {};
