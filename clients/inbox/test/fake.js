// A Notify in memory behind `fetch`, on a fake clock, so that tests can stage outages and races.
// tests/inbox/test_store.py runs the store against a real server.

import { mock } from "node:test";

import { InboxStore } from "../../../inbox/static/inbox/store/index.js";

export * from "../../../inbox/static/inbox/store/index.js";

const START = Date.parse("2030-01-01T00:00:00Z");
const STEP_MS = 500;
const CHANGES = {
  read: ["read", { read: true, seen: true }],
  unread: ["unread", { read: false }],
  archive: ["archived", { archived: true }],
  unarchive: ["unarchived", { archived: false }],
  restore: ["restored", { deleted_at: null }],
  unsnooze: ["unsnoozed", { snoozed_until: null }],
};

let serial = 0;

export function tokenFor(sub, claims = {}) {
  const payload = JSON.stringify({ app: "shop", sub, exp: Date.now() / 1000 + 3600, serial: serial++, ...claims });
  return `head.${Buffer.from(payload).toString("base64url")}.signature`;
}

/** Lets promises and streams run, and then this much time pass. */
export async function pass(ms = 0) {
  for (let left = ms; ; left -= STEP_MS) {
    for (let turn = 0; turn < 4; turn++) await new Promise(setImmediate);
    if (left <= 0) return;
    mock.timers.tick(Math.min(left, STEP_MS));
  }
}

export const titles = (feed) => feed.getSnapshot().messages.map(({ title }) => title);

export function setUp(test) {
  mock.timers.enable({ apis: ["setTimeout", "setInterval", "Date"], now: START });
  const server = new FakeServer();
  test.mock.method(globalThis, "fetch", (url, options) => server.fetch(new URL(url), options));
  test.mock.method(console, "warn", () => {});
  const page = (globalThis.document = Object.assign(new EventTarget(), { hidden: false }));
  test.after(() => mock.timers.reset());

  async function open(options = {}, filter = {}) {
    const store = new InboxStore({ server: "http://notify.test/", token: tokenFor("ada"), ...options });
    const heard = { message: [], error: [], "token-expired": [] };
    for (const name in heard) store.on(name, (value) => heard[name].push(value?.title ?? value?.code ?? Date.now()));
    const feed = store.feed(filter);
    const leave = feed.subscribe(() => {});
    store.start();
    await pass();
    return { store, feed, heard, leave, at: (index) => feed.getSnapshot().messages[index] };
  }

  async function hide(hidden) {
    page.hidden = hidden;
    page.dispatchEvent(new Event("visibilitychange"));
    await pass();
  }

  return { server, open, hide };
}

class FakeServer {
  rows = [];
  calls = [];
  streams = new Set();
  refused = new Set();
  /** A pattern of "METHOD /path?query" that gets no answer. */
  failing = null;
  preferences = {
    quiet_hours: null,
    types: {},
    available: { types: [{ code: "news", enabled: true, muted: false, selected_channels: ["email"] }], topics: [] },
  };
  #holds = [];

  send(title, fields = {}) {
    mock.timers.tick(1);
    const state = { read: false, seen: false, muted: false, archived: false, snoozed_until: null, deleted_at: null };
    const row = { id: `${this.rows.length + 1}`, to: "ada", title, section: "system", tenant: null, ...state, ...fields };
    this.rows.push(Object.assign(row, { sent_at: new Date().toISOString() }));
    this.arrive(row);
    return row;
  }

  sendMany(count, prefix = "m") {
    for (let number = 1; number <= count; number++) this.send(`${prefix}${number}`);
  }

  arrive(row) {
    Object.assign(row, { time: Date.now() * 1000, snoozed_until: null });
    this.#tell(row.to, row.muted ? "muted" : "message", row, row.time);
  }

  change(rows, change, fields) {
    for (const row of rows) Object.assign(row, fields);
    if (rows.length) this.#tell(rows[0].to, "changed", { change, ids: rows.map(({ id }) => id) });
  }

  /** The next call that fits is carried out, but its answer waits for the returned function. */
  hold(pattern) {
    let release;
    this.#holds.push({ pattern, released: new Promise((resolve) => (release = resolve)) });
    return () => (release(), pass());
  }

  goDown() {
    this.failing = /./;
    this.endStreams();
  }

  endStreams() {
    for (const stream of this.streams) stream.controller.close();
    this.streams.clear();
  }

  made(pattern) {
    return this.calls.filter((call) => pattern.test(call));
  }

  async fetch(url, { method = "GET", headers, body, signal }) {
    const path = url.pathname.replace("/api/v1", "");
    const call = `${method} ${path}${url.search}`;
    this.calls.push(call);
    if (this.failing?.test(call)) throw new TypeError("Failed to fetch");
    const token = headers.Authorization.slice(7);
    const claims = JSON.parse(Buffer.from(token.split(".")[1], "base64url"));
    if (this.refused.has(token) || claims.exp <= Date.now() / 1000) return Response.json({ code: "UNAUTHENTICATED" }, { status: 401 });
    const who = { to: claims.sub, tenant: claims.tenant ?? headers["X-Tenant"] };
    if (path === "/messages/stream") return this.#stream(who, Number(headers["Last-Event-ID"]), signal);
    const answer = this.#answer(method, path, who, { ...Object.fromEntries(url.searchParams), ...JSON.parse(body ?? "{}") });
    const response = Response.json(answer ?? { code: "MESSAGE_NOT_FOUND" }, { status: answer ? 200 : 404 });
    const held = this.#holds.findIndex(({ pattern }) => pattern.test(call));
    if (held >= 0) await this.#holds.splice(held, 1)[0].released;
    return response;
  }

  #listed({ to, tenant }, { q = "", archived, snoozed, unread, section } = {}) {
    return this.rows
      .filter((row) => row.to === to && (!tenant || !row.tenant || row.tenant === tenant) && !row.deleted_at)
      .filter((row) => !row.archived === !archived && !row.snoozed_until === !snoozed && row.title.includes(q))
      .filter((row) => !(unread && (row.read || row.muted)) && (!section || row.section === section))
      .sort((one, other) => other.time - one.time);
  }

  #answer(method, path, who, given) {
    if (path === "/messages/tabs") return { sections: [{ section: "system", title: given.locale ?? "System", source: "notify" }] };
    if (path === "/messages/brand") return { name: "Shop" };
    if (path === "/preferences") {
      Object.assign(this.preferences.available.types[0], given.types?.news);
      return this.preferences;
    }
    if (path === "/messages") {
      const rows = this.#listed(who, given).filter(({ time }) => time < (given.page_token ?? Infinity));
      const items = rows.slice(0, given.page_size);
      return { items, next_page_token: rows.length > items.length ? `${items.at(-1).time}` : null };
    }
    if (path === "/messages/read-all") {
      const rows = this.#listed(who, given).filter(({ read }) => !read);
      this.change(rows, ...CHANGES.read);
      return { updated: rows.length, undo_token: rows.map(({ id }) => id).join() || undefined };
    }
    if (path === "/messages/read-all/undo") {
      this.change(this.rows.filter(({ id }) => given.undo_token.split(",").includes(id)), ...CHANGES.unread);
      return {};
    }
    if (path === "/messages/seen-all") {
      this.change(this.#listed(who), "seen", { seen: true });
      return {};
    }
    const [, , id, verb] = path.split("/");
    const row = this.rows.find((each) => each.id === id && each.to === who.to && !each.isGone);
    if (!row) return null;
    if (method === "DELETE") this.change([row], "deleted", { deleted_at: "now" });
    else if (verb === "snooze") this.change([row], "snoozed", { snoozed_until: given.until, read: false });
    else if (verb) this.change([row], ...CHANGES[verb]);
    if (verb === "unsnooze") this.arrive(row);
    return row;
  }

  #stream(who, resumeFrom, signal) {
    const stream = { ...who };
    const body = new ReadableStream({ start: (controller) => (stream.controller = controller) });
    this.streams.add(stream);
    signal.addEventListener("abort", () => this.streams.delete(stream) && stream.controller.error(signal.reason));
    const missed = this.#listed(who).filter(({ time }) => time >= resumeFrom - 30e6);
    for (const row of missed.reverse()) this.#write(stream, row.muted ? "muted" : "message", row, row.time);
    this.#count(stream);
    return new Response(body);
  }

  #tell(to, event, data, time) {
    for (const stream of [...this.streams].filter((each) => each.to === to)) {
      this.#write(stream, event, data, time);
      this.#count(stream);
    }
  }

  #count(stream) {
    const rows = this.#listed(stream, { unread: true });
    const counts = { count: rows.length, unseen: rows.filter(({ seen }) => !seen).length, sections: {} };
    for (const { section } of rows) counts.sections[section] = (counts.sections[section] ?? 0) + 1;
    if (stream.told !== (stream.told = JSON.stringify(counts))) this.#write(stream, "unread", counts, Date.now() * 1000 + 1);
  }

  /** In two pieces, as a network may deliver it. */
  #write({ controller }, event, data, time) {
    const bytes = Buffer.from(`: ping\n\n${time ? `id: ${time}\n` : ""}event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
    for (const piece of [bytes.subarray(0, 70), bytes.subarray(70)]) controller.enqueue(new Uint8Array(piece));
  }
}
