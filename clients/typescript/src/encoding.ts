/** Turns values into what goes on the wire. One that would arrive as another value is an error. */
import type { Id } from "./routes.js";

export const utf8 = (text: string) => new TextEncoder().encode(text);

export function base64(bytes: Uint8Array): string {
  // In pieces, as a call can take only so many arguments.
  const piece = 0x2000;
  let text = "";
  for (let start = 0; start < bytes.length; start += piece) {
    text += String.fromCharCode(...bytes.subarray(start, start + piece));
  }
  return btoa(text);
}

/** Without this check, a missing id would name the recipient "undefined". */
export function idText(name: string, id: Id | undefined): string {
  if ((typeof id === "string" && id !== "") || Number.isSafeInteger(id) || typeof id === "bigint") {
    return String(id);
  }
  const given = id === "" ? "an empty one" : String(id);
  throw new TypeError(`${name} must be a string or a safe integer, not ${given}.`);
}

/** Null and "" are refused: taken for no tenant, such a slip would open all of them. */
export function tenantText(tenant: Id | undefined): string | undefined {
  return tenant === undefined ? undefined : idText("tenant", tenant);
}

/** For a token, `tenant: undefined` is such a slip too: it is mostly a missing property. */
export function tokenTenant(options: { tenant?: Id }): string | undefined {
  return "tenant" in options ? idText("tenant", options.tenant) : undefined;
}

export function fillPath(template: string, values: Record<string, Id> = {}): string {
  return template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const id = idText(name, values[name]);
    // fetch resolves these even when they are escaped, and would call another route.
    if (id === "." || id === "..") throw new TypeError(`fetch cannot put the ${name} "${id}" in a URL.`);
    return encodeURIComponent(id);
  });
}

export function queryText(query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const pairs = given.map(([name, value]) => [name, String(plain(name, value))]);
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export function jsonText(body: unknown): string {
  return JSON.stringify(body, function (this: Record<string, unknown>, name, converted) {
    // `toJSON` has already made null of an invalid Date, and an object of a Buffer.
    const original = this[name];
    return plain(name, original instanceof Date || original instanceof Uint8Array ? original : converted);
  });
}

function plain(name: string, value: unknown): unknown {
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw new TypeError(`${name} is an invalid Date.`);
    return value.toISOString();
  }
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new TypeError(`${name} is ${value}, which JSON cannot hold.`);
  }
  if (typeof value === "bigint") return String(value);
  if (value instanceof Uint8Array) return base64(value);
  if (value instanceof ArrayBuffer) return base64(new Uint8Array(value));
  if (value instanceof Set) return [...value];
  if (value instanceof Map) return Object.fromEntries(value);
  return value;
}
