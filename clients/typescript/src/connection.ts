/** Makes one call: builds the request once, and sends the same bytes on every try. */
import { fillPath, idText, jsonText, queryText } from "./encoding.js";
import { ConnectionFailed, NotifyError } from "./errors.js";
import { DEFAULT_RETRIES, pauseAfter, sleep, systemCode, type Failure, type Retries } from "./retries.js";
import type { Id, KeyedPath, Method, PathOf } from "./routes.js";

export interface ClientOptions {
  /** By default `NOTIFY_URL`, or else http://127.0.0.1:8000. */
  url?: string;
  /** By default `NOTIFY_API_KEY`. */
  apiKey?: string;
  /** The longest that one try takes, its answer's body included. */
  timeoutMs?: number;
  /** The longest that a call takes, with all its tries and pauses. */
  deadlineMs?: number;
  retries?: Partial<Retries>;
  /** Sent with every request. */
  headers?: Record<string, string>;
  /** Used instead of the global one, to go through a proxy or to answer in a test. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export interface CallOptions {
  /** Ends the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface Call extends CallOptions {
  path?: Record<string, Id>;
  query?: object;
  body?: unknown;
  recipient?: Id;
  tenant?: Id;
  idempotencyKey?: string;
}

const DEFAULT_URL = "http://127.0.0.1:8000";
const DEFAULT_TIMEOUT_MS = 30_000;
const DEFAULT_DEADLINE_MS = 60_000;
// setTimeout fires at once for anything longer.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

// A route that gains an `Idempotency-Key` in the OpenAPI document fails to compile until it is here.
const TAKES_A_KEY: Record<KeyedPath, true> = {
  "/broadcasts": true,
  "/events": true,
  "/notifications": true,
  "/notifications/batch": true,
};
const HARMLESS_TWICE = new Set<string>([
  "/messages/{id}/read",
  "/recipients/{id}/token",
  "/topics/{code}/subscribers",
  "/workflow-runs/cancel",
] satisfies PathOf<"POST">[]);

export class Connection {
  readonly #base: string;
  readonly #headers: Headers;
  readonly #timeoutMs: number;
  readonly #deadlineMs: number;
  readonly #retries: Retries;
  readonly #fetch: ClientOptions["fetch"];

  constructor(options: ClientOptions) {
    if (typeof options !== "object") throw new TypeError("Give an object: new Notify({ url, apiKey }).");
    this.#base = baseOf(options.url || environment("NOTIFY_URL") || DEFAULT_URL);
    this.#headers = new Headers(options.headers);
    this.#headers.set("Authorization", `Bearer ${checkedKey(options.apiKey || environment("NOTIFY_API_KEY"))}`);
    this.#timeoutMs = amount("timeoutMs", options.timeoutMs ?? DEFAULT_TIMEOUT_MS, 1);
    this.#deadlineMs = amount("deadlineMs", options.deadlineMs ?? DEFAULT_DEADLINE_MS, 1);
    const retry = (name: keyof Retries) =>
      amount(`retries.${name}`, options.retries?.[name] ?? DEFAULT_RETRIES[name], 0);
    this.#retries = {
      count: retry("count"),
      firstPauseMs: retry("firstPauseMs"),
      longestPauseMs: retry("longestPauseMs"),
    };
    this.#fetch = options.fetch;
  }

  async call(method: Method, route: string, call: Call): Promise<unknown> {
    const takesKey = method === "POST" && Object.hasOwn(TAKES_A_KEY, route);
    const isRepeatable =
      takesKey || (method === "POST" ? HARMLESS_TWICE.has(route) : method !== "PATCH");
    // Made before the first try, so that every try carries the same one.
    const key = call.idempotencyKey ?? (takesKey ? crypto.randomUUID() : undefined);
    const url = this.#base + fillPath(route, call.path) + queryText(call.query);
    const request = this.#request(method, call, key);
    const deadline = performance.now() + this.#deadlineMs;

    for (let tries = 1; ; tries++) {
      call.signal?.throwIfAborted();
      const timeoutMs = Math.min(this.#timeoutMs, Math.max(1, Math.ceil(deadline - performance.now())));
      const outcome = await this.#try(url, request, timeoutMs, call.signal);
      if (!("error" in outcome)) return outcome.result;
      call.signal?.throwIfAborted();
      const pause = pauseAfter(this.#retries, tries, outcome, isRepeatable);
      if (pause === undefined || performance.now() + pause >= deadline) {
        outcome.error.idempotencyKey = key;
        throw outcome.error;
      }
      await sleep(pause, call.signal);
    }
  }

  #request(method: Method, { body, recipient, tenant }: Call, key?: string): RequestInit {
    const headers = new Headers(this.#headers);
    if (key !== undefined) {
      // Escaped as the Python client does, so that both make the same key of one text.
      headers.set("Idempotency-Key", idText("idempotencyKey", key).replace(/[^!-~]+/g, encodeURIComponent));
    }
    if (recipient !== undefined) headers.set("X-Recipient", encodeURIComponent(idText("recipient", recipient)));
    if (tenant !== undefined) headers.set("X-Tenant", encodeURIComponent(idText("tenant", tenant)));
    // Following a 301 would turn a send into a GET, whose list would pass for success.
    const request = { method, headers, redirect: "manual" } as const;
    if (body === undefined || body instanceof FormData) return { ...request, body };
    headers.set("Content-Type", "application/json");
    return { ...request, body: jsonText(body) };
  }

  async #try(
    url: string,
    request: RequestInit,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<{ result: unknown } | Failure> {
    const controller = new AbortController();
    const abort = () => controller.abort(new Error(`timed out after ${timeoutMs} ms`));
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    try {
      // Not called as a method: some runtimes refuse a fetch whose `this` is another object.
      const send = this.#fetch ?? fetch;
      const response = await send(url, { ...request, signal: controller.signal });
      return outcomeOf(url, response, await response.text());
    } catch (cause) {
      const reason = systemCode(cause) || (cause instanceof Error ? cause.message : String(cause));
      const message = `No answer from ${url}: ${reason}`;
      return { error: new ConnectionFailed(message, { code: "CONNECTION_FAILED", cause }) };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
}

function outcomeOf(url: string, { ok, status, headers }: Response, text: string) {
  if (status === 204) return { result: undefined };
  if (ok && headers.get("Content-Type")?.startsWith("text/csv")) return { result: text };
  try {
    if (ok) return { result: JSON.parse(text) };
  } catch {
    // Not JSON, so not Notify's answer: an error like any other.
  }
  return { error: NotifyError.fromAnswer(url, status, text), retryAfter: headers.get("Retry-After") };
}

function environment(name: string): string | undefined {
  return (globalThis as { process?: { env?: Record<string, string> } }).process?.env?.[name];
}

function baseOf(url: string): string {
  if (!/^https?:\/\/[^/?#@]+(\/[^?#]*)?$/.test(url) || !URL.canParse(url)) {
    throw new TypeError("Notify's URL must start with http:// or https://, and have no login or query.");
  }
  return `${url.replace(/\/+$/, "").replace(/\/api\/v1$/, "")}/api/v1`;
}

function checkedKey(given = ""): string {
  const key = given.trim();
  if (!key) throw new TypeError("Give an apiKey, or set NOTIFY_API_KEY.");
  // Headers would refuse it too, with the key in its message.
  if (/[^!-~]/.test(key)) throw new TypeError("The API key has a space or another character that no key has.");
  return key;
}

function amount(name: string, value: number, least: number): number {
  if (typeof value !== "number" || !(value >= least)) {
    throw new TypeError(`${name} must be a number, at least ${least}.`);
  }
  return Math.min(value, LONGEST_TIMER_MS);
}
