// Starting and stopping, the stream, tokens, and changes of person.

import assert from "node:assert/strict";
import { test } from "node:test";

import { InboxStore, pass, setUp, titles, tokenFor } from "./fake.js";

const connection = (store) => store.getSnapshot().connection;

test("nothing is touched before a start, nor by one that is stopped at once", async (t) => {
  const { server } = setUp(t);
  const getToken = t.mock.fn(() => tokenFor("ada"));
  const store = new InboxStore({ server: "http://notify.test", getToken });
  store.feed().subscribe(() => {});
  store.preferences.subscribe(() => {});
  assert.equal(await store.delete("1"), false);
  store.start()();
  await pass(5_000);
  assert.deepEqual([server.calls, getToken.mock.callCount()], [[], 0]);
  assert.equal(store.getSnapshot(), store.getSnapshot());
  assert.ok(Object.isFrozen(store.getSnapshot()));

  const stops = [store.start(), store.start()];
  await pass();
  assert.deepEqual([server.streams.size, getToken.mock.callCount()], [1, 1]);
  stops[0]();
  stops[0]();
  assert.equal(connection(store), "live");
  stops[1]();
  server.calls = [];
  await pass(70_000);
  assert.deepEqual([connection(store), server.streams.size, server.calls], ["idle", 0, []]);
});

test("bad options are named", () => {
  assert.throws(() => new InboxStore({}), /"server"/);
  const store = new InboxStore({ server: "" });
  assert.throws(() => store.feed({}, { pageSize: 201 }), /pageSize/);
  assert.throws(() => store.on("messages", () => {}), /no event "messages"/);
});

test("each arrival is announced once, over outages, a hidden tab and a restart", async (t) => {
  const { server, open, hide } = setUp(t);
  server.send("before");
  const { store, feed, heard } = await open();
  server.send("live: 订单已发货 ".repeat(3));
  await pass();
  server.goDown();
  server.send("during");
  server.send("muted", { muted: true });
  await pass(5_000);
  assert.equal(connection(store), "offline");
  server.failing = null;
  await pass(10_000);
  await hide(true);
  assert.deepEqual([connection(store), server.streams.size], ["paused", 0]);
  server.send("hidden");
  await hide(false);
  store.stop();
  server.send("stopped");
  store.start();
  await pass();
  assert.deepEqual(heard.message, ["live: 订单已发货 ".repeat(3), "during", "hidden", "stopped"]);
  assert.deepEqual(titles(feed).slice(0, 4), ["stopped", "hidden", "muted", "during"]);
  assert.deepEqual([connection(store), store.getSnapshot().unread.count], ["live", 5]);
});

test("a silent stream is replaced", async (t) => {
  const { server, open } = setUp(t);
  await open();
  await pass(62_000);
  assert.deepEqual([server.made(/stream/).length, server.streams.size], [2, 1]);
});

test("a failed renewal is repeated with backoff, shows offline, and loses nothing", async (t) => {
  const { server, open } = setUp(t);
  server.sendMany(50);
  const token = tokenFor("ada");
  const { store, feed, heard, at } = await open({ token }, { q: "m" });
  feed.loadMore();
  await pass();
  const last = at(39);
  server.refused.add(token);
  server.endStreams();
  await pass(1_000);
  assert.equal(heard["token-expired"].length, 1);
  store.configure({ token: "<h1>502 Bad Gateway</h1>\n" });
  await pass(120_000);
  const asked = heard["token-expired"];
  assert.ok(asked.length >= 6 && asked.length <= 13, `${asked.length}`);
  assert.ok(asked.at(-1) - asked.at(-2) >= 15_000);
  assert.equal(connection(store), "offline");

  server.send("m51");
  store.configure({ token: tokenFor("ada") });
  await pass();
  const count = asked.length;
  await pass(40_000);
  assert.deepEqual([connection(store), asked.length, heard.message], ["live", count, ["m51"]]);
  assert.equal(at(40), last);
  assert.equal(feed.getSnapshot().filter.q, "m");
});

test("getToken is asked again after it throws, hangs or gives no token", async (t) => {
  const { open } = setUp(t);
  const answers = [() => Promise.reject(new Error("down")), () => new Promise(() => {}), () => "", () => tokenFor("ada")];
  const { store } = await open({ token: null, getToken: () => answers.shift()() });
  assert.equal(connection(store), "offline");
  await pass(15_000);
  assert.deepEqual([connection(store), answers], ["live", []]);
});

test("tokens that are all refused cause no tight loop", async (t) => {
  const { open } = setUp(t);
  const getToken = t.mock.fn(() => tokenFor("ada", { exp: 1 }));
  const { store } = await open({ token: null, getToken });
  await pass(30_000);
  assert.ok(getToken.mock.callCount() >= 3 && getToken.mock.callCount() <= 6, `${getToken.mock.callCount()}`);
  assert.equal(connection(store), "offline");
});

test("a token is renewed before it expires, and a refused change waits for the next", async (t) => {
  const { server, open } = setUp(t);
  server.send("one");
  const given = [];
  const getToken = () => given[given.push(tokenFor("ada", { exp: Date.now() / 1000 + 150 })) - 1];
  const { store, heard, at } = await open({ token: null, getToken });
  await pass(100_000);
  assert.deepEqual([given.length, heard["token-expired"]], [2, []]);
  server.refused.add(given[1]);
  assert.equal(await store.markRead(at(0)), true);
  assert.deepEqual([given.length, server.rows[0].read, heard.error], [3, true, []]);
});

const SWITCHES = {
  person: () => ({ token: tokenFor("bob") }),
  "tenant's token": () => ({ token: tokenFor("ada", { tenant: "globex" }) }),
  tenant: () => ({ tenant: "globex" }),
  "sign-out": () => ({ token: null }),
  "unusable token": () => ({ token: "Forbidden" }),
};
for (const [name, options] of Object.entries(SWITCHES)) {
  test(`nothing of the earlier inbox outlives a change of ${name}`, async (t) => {
    const { server, open } = setUp(t);
    for (const title of ["secret 1", "secret 2"]) server.send(title, { tenant: "acme" });
    const { store, feed, heard, at } = await open();
    const unwatched = store.feed();
    const leave = unwatched.subscribe(() => {});
    store.preferences.subscribe(() => {});
    feed.setFilter({ q: "secret" });
    await pass();
    leave();
    const releases = [server.hold(/GET \/messages\?/), server.hold(/DELETE/), server.hold(/preferences/)];
    feed.refresh();
    store.delete(at(0));
    store.preferences.refresh();
    await pass();
    server.send("secret 3", { tenant: "acme" });

    const shown = [];
    const look = () => shown.push(JSON.stringify([store, feed, unwatched].map((each) => each.getSnapshot())));
    for (const each of [store, feed]) each.subscribe(look);
    store.configure(options());
    look();
    assert.equal(store.preferences.getSnapshot().preferences, null);
    for (const release of releases) await release();
    assert.doesNotMatch(shown.join(), /secret|"count":[1-9]/);
    assert.deepEqual([heard.message, await store.undo()], [[], false]);
  });
}

test("a late token of the earlier person is dropped", async (t) => {
  const { server, open } = setUp(t);
  server.send("Ada's");
  server.send("Bob's", { to: "bob" });
  const answers = [];
  const { store, feed } = await open({ token: null, getToken: () => new Promise((resolve) => answers.push(resolve)) });
  store.reset();
  await pass(2_000);
  answers[0](tokenFor("ada"));
  await pass();
  assert.deepEqual(titles(feed), []);
  answers[1](tokenFor("bob"));
  await pass();
  assert.deepEqual(titles(feed), ["Bob's"]);
});

test("an empty answer to a renewal clears the inbox, and the asking goes on", async (t) => {
  const { server, open } = setUp(t);
  server.send("one");
  const { store, feed, heard } = await open({ token: tokenFor("ada", { exp: Date.now() / 1000 + 1 }) });
  await pass(1_000);
  server.endStreams();
  await pass(1_000);
  store.configure({ token: "" });
  await pass(7_000);
  assert.deepEqual([titles(feed), heard["token-expired"].length > 1], [[], true]);
});

test("long numeric ids are different people", () => {
  const identity = (sub) => {
    const token = `a.${Buffer.from(`{"app":"shop","sub": ${sub}}`).toString("base64url")}.b`;
    return new InboxStore({ server: "", token }).getSnapshot().identity;
  };
  assert.notEqual(identity("9007199254740992"), identity("9007199254740993"));
  assert.equal(identity("42"), identity('"42"'));
});

test("the sections follow the locale", async (t) => {
  const { store } = await setUp(t).open({ locale: "de-DE" });
  assert.equal(store.getSnapshot().sections[0].title, "de-DE");
  store.configure({ locale: "fr" });
  await pass();
  assert.equal(store.getSnapshot().sections[0].title, "fr");
});

test("three windows keep a stream, and the others poll until one is free", async (t) => {
  const { server, open } = setUp(t);
  const held = new Set();
  async function request(name, _options, use) {
    if (held.has(name)) return use(null);
    held.add(name);
    await use({ name });
    held.delete(name);
  }
  Object.defineProperty(globalThis, "navigator", { value: { locks: { request } }, configurable: true });
  t.after(() => delete globalThis.navigator);
  const windows = [];
  for (let count = 0; count < 7; count++) windows.push(await open());
  const { store, feed, heard } = windows[6];
  server.send("news");
  await pass(25_000);
  assert.deepEqual([server.streams.size, connection(store), store.getSnapshot().unread.count], [3, "polling", 1]);
  assert.deepEqual([titles(feed), heard.message], [["news"], ["news"]]);
  for (const each of windows.slice(0, 4)) each.store.stop();
  await pass(11_000);
  assert.deepEqual([server.streams.size, connection(store)], [3, "live"]);
});
