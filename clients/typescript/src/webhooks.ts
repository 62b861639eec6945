/** Verifies Notify's webhooks, which are signed as https://www.standardwebhooks.com describes. */
import { base64, utf8 } from "./encoding.js";
import { hmac } from "./hmac.js";

const SECRET_PREFIX = "whsec_";
const TOLERANCE_SECONDS = 300;
const BASE64 = /^(?:[a-z\d+/]{4})*(?:[a-z\d+/]{2}={0,2}|[a-z\d+/]{3}=?)?$/i;

type HeaderSource = { get(name: string): string | null } | Record<string, string | string[] | undefined>;

export interface WebhookOptions {
  /** The signing secret. Give several while you change it. */
  secret: string | readonly string[];
  /** The body exactly as it arrived, not parsed. */
  body: string | Uint8Array | ArrayBuffer;
  /** A `Headers`, or Node's `request.headers`. */
  headers: HeaderSource;
  /** How far the request's time may be from this machine's. Five minutes by default. */
  toleranceSeconds?: number;
}

export interface WebhookEvent<Data = Record<string, unknown>> {
  /** The `webhook-id` header, which is the same on every try. */
  id: string;
  type: string;
  timestamp: string;
  data: Data;
}

/** The request did not come from Notify, was changed on the way, or is too old. */
export class WebhookInvalid extends Error {
  override name = "WebhookInvalid";
}

/** The event that a request carries. Rejects with `WebhookInvalid` unless Notify signed it lately. */
export async function verifyWebhook<Data = Record<string, unknown>>(
  options: WebhookOptions,
): Promise<WebhookEvent<Data>> {
  const { secret, headers, toleranceSeconds = TOLERANCE_SECONDS } = options;
  const keys = [secret].flat().map(keyOf);
  if (!keys.length) throw new TypeError("Give the webhook's signing secret.");
  const body = bytesOf(options.body);
  const id = header(headers, "webhook-id");
  const timestamp = header(headers, "webhook-timestamp");
  const given = header(headers, "webhook-signature").split(" ");

  // Written so that NaN fails it.
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= toleranceSeconds)) {
    throw new WebhookInvalid(`The webhook-timestamp is not within ${toleranceSeconds} seconds of now.`);
  }
  const prefix = utf8(`${id}.${timestamp}.`);
  const signed = new Uint8Array(prefix.length + body.length);
  signed.set(prefix);
  signed.set(body, prefix.length);
  const expected = await Promise.all(keys.map(async (key) => `v1,${base64(await hmac(key, signed))}`));
  if (!expected.some((ours) => given.some((theirs) => equalInConstantTime(ours, theirs)))) {
    throw new WebhookInvalid("The webhook-signature does not match the secret and the body.");
  }
  return { ...JSON.parse(new TextDecoder().decode(body)), id };
}

/** As the server reads it: base64 where it can be, and otherwise the text itself. */
function keyOf(secret: string) {
  if (typeof secret !== "string" || secret === "" || secret === SECRET_PREFIX) {
    throw new TypeError("Give the webhook's signing secret.");
  }
  const hasPrefix = secret.startsWith(SECRET_PREFIX);
  const encoded = hasPrefix ? secret.slice(SECRET_PREFIX.length) : secret;
  if (BASE64.test(encoded)) {
    return Uint8Array.from(atob(encoded.replaceAll("=", "")), (byte) => byte.charCodeAt(0));
  }
  if (hasPrefix) throw new TypeError(`The signing secret must be base64 after ${SECRET_PREFIX}.`);
  return utf8(secret);
}

function bytesOf(body: WebhookOptions["body"]): Uint8Array {
  if (typeof body === "string") return utf8(body);
  if (ArrayBuffer.isView(body)) return body;
  if (body instanceof ArrayBuffer) return new Uint8Array(body);
  throw new TypeError("Give the raw body, as text or bytes. Parsed JSON cannot be verified.");
}

function header(headers: HeaderSource, name: string): string {
  const value =
    typeof headers.get === "function"
      ? headers.get(name)
      : Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1];
  if (!value) throw new WebhookInvalid(`The request has no ${name} header.`);
  return [value].flat().join(" ");
}

function equalInConstantTime(ours: string, theirs: string): boolean {
  let difference = ours.length ^ theirs.length;
  for (let i = 0; i < ours.length; i++) difference |= ours.charCodeAt(i) ^ theirs.charCodeAt(i);
  return difference === 0;
}
