// Calls Notify's recipient routes with one recipient token.

const FIRST_RETRY_MS = 1_000;
const LAST_RETRY_MS = 30_000;
// The server writes at least every 25 seconds; a longer silence is a dead connection.
const SILENCE_MS = 60_000;

export class Client {
  #base;
  #headers;
  #onRefused;

  constructor(server, token, onRefused) {
    this.#base = `${server.replace(/\/$/, "")}/api/v1`;
    this.#headers = { Authorization: `Bearer ${token}` };
    this.#onRefused = onRefused;
  }

  get(path, query = {}) {
    const given = Object.entries(query).filter(([, value]) => value);
    return this.call("GET", `${path}?${new URLSearchParams(given)}`);
  }

  async call(method, path, body) {
    const headers = body ? { "Content-Type": "application/json" } : {};
    const response = await this.#fetch(path, { method, headers, body: JSON.stringify(body) });
    return response.status === 204 ? null : response.json();
  }

  /**
   * Calls `onEvent(name, data)` for each live event, and with "open" on each connection, until
   * `signal` aborts. Unlike EventSource, fetch keeps the token out of the URL and tells a refused
   * token from an outage.
   */
  async listen(onEvent, signal) {
    let delay = FIRST_RETRY_MS;
    while (!signal.aborted) {
      try {
        const response = await this.#fetch("/messages/stream", { signal });
        delay = FIRST_RETRY_MS;
        onEvent("open");
        await readEvents(response, onEvent);
      } catch (error) {
        if (error.status === 401) return;
      }
      // The jitter spreads out the clients of a server that restarts.
      await new Promise((resolve) => setTimeout(resolve, delay * (0.5 + Math.random())));
      delay = Math.min(delay * 2, LAST_RETRY_MS);
    }
  }

  async #fetch(path, options) {
    const headers = { ...this.#headers, ...options.headers };
    const response = await fetch(this.#base + path, { ...options, headers, cache: "no-store" });
    if (response.ok) return response;
    if (response.status === 401) this.#onRefused();
    throw Object.assign(new Error(`Notify answered ${response.status}`), { status: response.status });
  }
}

async function readEvents(response, onEvent) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const watchdog = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { value, done } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const blocks = (unfinished + value).split("\n\n");
    unfinished = blocks.pop();
    for (const block of blocks) {
      const lines = block.split("\n");
      const field = (name) => lines.find((line) => line.startsWith(name))?.slice(name.length);
      if (field("event: ")) onEvent(field("event: "), JSON.parse(field("data: ")));
    }
  }
}
