// Calls for one person in one tenant. A session never holds another's token, so neither can its late calls.
// @ts-check

const REQUEST_MS = 15_000;
const TOKEN_WAIT_MS = 5_000;
const FIRST_RETRY_MS = 1_000;
const LAST_RETRY_MS = 30_000;

export class InboxError extends Error {
  name = "InboxError";

  /**
   * @param {string} code
   * @param {string} message
   * @param {number} status 0 when there was no answer.
   * @param {Record<string, unknown>} details
   */
  constructor(code, message, status = 0, details = {}) {
    super(message);
    this.code = code;
    this.status = status;
    this.details = details;
  }
}

export class Session {
  #base;
  #tenant;
  #onAnswer;
  /** @type {Set<() => void>} */
  #waiting = new Set();

  /**
   * @param {import("./types.js").InboxOptions} options
   * @param {(session: Session) => void} onAnswer Told when the token is accepted or refused.
   */
  constructor({ server, token, tenant }, onAnswer) {
    this.#base = `${server.replace(/\/+$/, "")}/api/v1`;
    this.#tenant = tenant;
    this.#onAnswer = onAnswer;
    this.identity = this.identityOf(token);
    this.token = this.identity ? token : null;
    this.isRefused = Boolean(token) && !this.identity;
  }

  /** Whose inbox a token opens here. Empty for what is no token. @param {unknown} token */
  identityOf(token) {
    const claims = claimsOf(token);
    return claims ? JSON.stringify([this.#base, claims.app, `${claims.sub}`, `${claims.tenant ?? ""}`, this.#tenant || ""]) : "";
  }

  /** @param {string} token */
  renew(token) {
    this.token = token;
    this.isRefused = false;
    for (const wake of this.#waiting) wake();
  }

  /** @param {string} path @param {object} query */
  get(path, query = {}) {
    const given = Object.entries(query).filter(([, value]) => value);
    return this.call("GET", given.length ? `${path}?${new URLSearchParams(given)}` : path);
  }

  /**
   * A call whose token is refused waits a moment for the next one.
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   * @returns {Promise<any>}
   */
  async call(method, path, body) {
    const token = this.token;
    const attempt = async () => {
      const response = await this.fetch(path, {
        method,
        headers: body && { "Content-Type": "application/json" },
        body: JSON.stringify(body),
        // A click on a message often leaves the page.
        keepalive: method !== "GET",
        signal: AbortSignal.timeout(REQUEST_MS),
      });
      return response.status === 204 ? null : response.json().catch(unreachable);
    };
    try {
      return await attempt();
    } catch (error) {
      if (/** @type {InboxError} */ (error).status !== 401) throw error;
      if (token === this.token) await this.#nextToken();
      if (token === this.token) throw error;
      return attempt();
    }
  }

  /** @param {string} path @param {RequestInit} options */
  async fetch(path, options) {
    const token = this.token;
    const tenant = this.#tenant && { "X-Tenant": encodeURIComponent(this.#tenant) };
    const headers = { Authorization: `Bearer ${token}`, ...tenant, ...options.headers };
    const response = await fetch(this.#base + path, { ...options, headers, cache: "no-store" }).catch(unreachable);
    const { ok, status } = response;
    if (token === this.token && (ok || status === 401)) {
      this.isRefused = !ok;
      this.#onAnswer(this);
    }
    if (ok) return response;
    const answer = await response.json().catch(() => null);
    throw new InboxError(answer?.code ?? "HTTP_ERROR", answer?.message ?? `Notify answered ${status}.`, status, answer?.details);
  }

  #nextToken() {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        resolve(this.#waiting.delete(wake));
      };
      const timer = setTimeout(wake, TOKEN_WAIT_MS);
      this.#waiting.add(wake);
    });
  }
}

/** @param {Error} error @returns {never} */
function unreachable(error) {
  throw new InboxError("UNREACHABLE", `Notify cannot be reached: ${error.message}`);
}

/**
 * What a token says of itself. Only the server can tell whether that is true.
 * @param {unknown} token
 * @returns {{app?: string, sub?: string | number, tenant?: string | number, exp?: number} | null}
 */
export function claimsOf(token) {
  try {
    const payload = `${token}`.match(/^[\w-]+\.([\w-]+)\.[\w-]+\s*$/)?.[1] ?? "";
    const bytes = Uint8Array.from(atob(payload.replace(/-/g, "+").replace(/_/g, "/")), (byte) => byte.charCodeAt(0));
    // A long numeric id would be rounded, and two people taken for one.
    return JSON.parse(new TextDecoder().decode(bytes).replace(/("(?:sub|tenant)"\s*:\s*)(-?\d+)/g, '$1"$2"'));
  } catch {
    return null;
  }
}

/** The pause after so many failures. The jitter spreads out the clients of a server that restarts. @param {number} failures */
export function backoff(failures) {
  return Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS) * (0.5 + Math.random() / 2);
}
