/** Short names for the generated types that most programs use. */
import type { WithDates } from "./routes.js";
import type { components } from "./schema.js";

export type { Id } from "./routes.js";

/** Every object of the API, by its name in the OpenAPI document. */
export type Schemas = components["schemas"];

/** `data` is the bytes, or their base64. */
export type Attachment = Omit<Schemas["AttachmentIn"], "data"> & { data: Uint8Array | string };
type Sendable<T> = WithDates<Omit<T, "attachments">> & { attachments?: Attachment[] };

export type Send = Sendable<Schemas["SendRequest"]>;
export type BroadcastFields = Sendable<Schemas["BroadcastRequest"]>;
export type EventFields = Partial<Schemas["EventIn"]> & { type: string };

export type Broadcast = Schemas["BroadcastOut"];
export type Message = Schemas["InboxMessageOut"];
export type Notification = Schemas["NotificationOut"];
export type Preferences = Schemas["PreferencesOut"];
export type Recipient = Schemas["RecipientOut"];
export type Tenant = Schemas["TenantOut"];
