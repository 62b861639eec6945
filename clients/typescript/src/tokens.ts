/** Signs recipient tokens, with no call to Notify. */
import { base64, idText, tokenTenant, utf8 } from "./encoding.js";
import { hmac } from "./hmac.js";
import type { Id } from "./routes.js";

export interface TokenOptions {
  /** The app's code. */
  app: string;
  recipient: Id;
  /** The app's token secret. Keep it on the server. */
  secret: string;
  /** Keeps the token to this tenant's messages, and those with none. */
  tenant?: Id;
  /** An hour by default. */
  ttlSeconds?: number;
}

/** An HS256 JWT that lets a browser or a phone use one person's inbox and preferences. */
export async function recipientToken(options: TokenOptions): Promise<string> {
  const { app, recipient, secret, ttlSeconds = 3600 } = options;
  if (typeof secret !== "string" || !secret) throw new TypeError("Give the app's token secret.");
  if (!Number.isFinite(ttlSeconds)) throw new TypeError("ttlSeconds must be a number.");
  const claims = {
    app: idText("app", app),
    sub: idText("recipient", recipient),
    exp: Math.floor(Date.now() / 1000 + ttlSeconds),
    tenant: tokenTenant(options),
  };
  const parts = [{ alg: "HS256", typ: "JWT" }, claims];
  const signed = parts.map((part) => base64url(utf8(JSON.stringify(part)))).join(".");
  return `${signed}.${base64url(await hmac(utf8(secret), utf8(signed)))}`;
}

function base64url(bytes: Uint8Array): string {
  return base64(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
