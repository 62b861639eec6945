export { Notify } from "./client.js";
export type { CallOptions, ClientOptions } from "./connection.js";
export * from "./errors.js";
export type { Retries } from "./retries.js";
export type { components, operations, paths } from "./schema.js";
export { recipientToken, type TokenOptions } from "./tokens.js";
export type * from "./types.js";
export { verifyWebhook, WebhookInvalid, type WebhookEvent, type WebhookOptions } from "./webhooks.js";
