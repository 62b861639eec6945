// Optimistic changes, their rollback and their undo.

import assert from "node:assert/strict";
import { test } from "node:test";

import { pass, setUp, titles } from "./fake.js";

const count = (store) => store.getSnapshot().unread.count;
const inHours = (hours) => new Date(Date.now() + hours * 3_600_000);

test("a double click deletes one message", async (t) => {
  const { server, open } = setUp(t);
  server.sendMany(3);
  const { store, feed, at } = await open();
  const first = at(0);
  const results = [store.delete(first, { detail: 1 }), store.delete(at(0), { detail: 2 }), store.delete(first)];
  assert.deepEqual([titles(feed), count(store)], [["m2", "m1"], 2]);
  assert.deepEqual(await Promise.all(results), [true, false, false]);
  assert.equal(await store.delete(first), false);
  assert.deepEqual(server.made(/DELETE/), ["DELETE /messages/3?undoable=true"]);
});

for (const action of ["delete", "archive", "markRead", "snooze"]) {
  const act = (store, message) => (action === "snooze" ? store.snooze(message, inHours(1)) : store[action](message));

  test(`${action} is rolled back when it fails offline`, async (t) => {
    const { server, open } = setUp(t);
    server.sendMany(3);
    const { store, feed, heard, at } = await open();
    const before = feed.getSnapshot().messages;
    server.goDown();
    const saved = act(store, at(1));
    assert.equal(count(store), 2);
    assert.equal(await saved, false);
    assert.deepEqual(feed.getSnapshot().messages, before);
    assert.deepEqual([count(store), store.getSnapshot().undo, heard.error], [3, null, ["UNREACHABLE"]]);
  });

  if (action === "markRead") continue;
  test(`${action} can be undone, even before it is saved`, async (t) => {
    const { server, open } = setUp(t);
    server.sendMany(3);
    const { store, feed, heard, at } = await open();
    const release = server.hold(/\/messages\/2/);
    act(store, at(1));
    assert.equal(store.getSnapshot().undo.message.title, "m2");
    const undone = store.undo();
    assert.deepEqual([titles(feed), count(store), await store.undo()], [["m3", "m2", "m1"], 3, false]);
    await pass(10);
    assert.equal(server.made(/\/messages\/2/).length, 1);
    await release();
    assert.equal(await undone, true);
    await pass(4_000);
    assert.deepEqual(titles(feed), action === "snooze" ? ["m2", "m3", "m1"] : ["m3", "m2", "m1"]);
    assert.deepEqual([count(store), heard.message], [3, []]);
  });
}

test("an undo outlives a refresh, and lapses", async (t) => {
  const { server, open } = setUp(t);
  server.sendMany(2);
  const { store, feed, at } = await open();
  await store.delete(at(0));
  feed.refresh();
  await pass();
  await store.undo();
  await pass();
  assert.deepEqual(titles(feed), ["m2", "m1"]);
  await store.delete("2");
  await pass(8_000);
  assert.deepEqual([store.getSnapshot().undo, await store.undo()], [null, false]);
});

test("the count moves once, whether the stream or the answer comes first", async (t) => {
  const { server, open } = setUp(t);
  server.sendMany(3);
  const { store, at } = await open();
  const counts = new Set();
  store.subscribe(() => counts.add(count(store)));
  const release = server.hold(/read/);
  store.markRead(at(0));
  await pass();
  await release();
  await pass(4_000);
  assert.deepEqual([...counts], [2]);
});

test("a count that the server never moved comes back", async (t) => {
  const { server, open } = setUp(t);
  server.sendMany(2);
  server.rows[0].read = true;
  const { store } = await open({}, { q: "m2" });
  await store.markRead({ ...server.rows[0], read: false });
  assert.equal(count(store), 0);
  await pass(4_000);
  assert.equal(count(store), 1);
});

test("read-all keeps within the search, and its undo within what it marked", async (t) => {
  const { server, open } = setUp(t);
  server.sendMany(10);
  server.sendMany(25, "invoice");
  server.rows.at(-1).read = true;
  const { store, feed } = await open({}, { q: "invoice" });
  const unread = () => server.rows.filter(({ read }) => !read).length;
  await Promise.all([feed.markAllRead(), feed.markAllRead()]);
  await pass();
  assert.deepEqual([unread(), count(store), store.getSnapshot().undo], [10, 10, { kind: "readAll", count: 24 }]);
  await store.undo();
  await pass();
  assert.deepEqual([unread(), count(store)], [34, 34]);
  assert.deepEqual(feed.getSnapshot().messages.filter(({ read }) => read).map(({ title }) => title), ["invoice25"]);
});

test("a snooze moves between lists, ends before the expiry, and returns as news", async (t) => {
  const { server, open } = setUp(t);
  const row = server.send("old", { expires_at: inHours(2).toISOString() });
  server.send("new");
  const { store, feed, heard, at } = await open();
  const snoozed = store.feed({ snoozed: true });
  snoozed.subscribe(() => {});
  for (const until of [inHours(3), inHours(-1), "soon"]) assert.equal(await store.snooze(at(1), until), false);
  assert.deepEqual(heard.error, ["SNOOZE_AFTER_EXPIRY", "SNOOZE_NOT_IN_FUTURE", "SNOOZE_NOT_IN_FUTURE"]);
  const until = inHours(1);
  await store.snooze(at(1), until);
  await pass(10);
  assert.deepEqual([titles(feed), snoozed.getSnapshot().messages[0].snoozed_until], [["new"], until.toISOString()]);
  server.arrive(row);
  await pass();
  assert.deepEqual([titles(feed), titles(snoozed), heard.message], [["old", "new"], [], ["old"]]);
});

test("a message that is gone leaves when a change finds that out", async (t) => {
  const { server, open } = setUp(t);
  const row = server.send("one");
  const { store, feed, heard, at } = await open();
  Object.assign(row, { isGone: true, deleted_at: "now" });
  await store.archive(at(0));
  await pass();
  assert.deepEqual([titles(feed), heard.error], [[], ["MESSAGE_NOT_FOUND"]]);
});

test("seen clears the badge alone, and its failure causes no loop", async (t) => {
  const { server, open } = setUp(t);
  server.sendMany(2);
  const { store, heard, at } = await open();
  server.failing = /seen/;
  store.subscribe(() => store.getSnapshot().unseen && store.markSeen());
  await store.markSeen();
  await pass(1_000);
  assert.deepEqual([server.made(/seen/).length, store.getSnapshot().unseen, heard.error], [1, 2, []]);
  server.failing = null;
  await pass(5_000);
  await store.markSeen();
  assert.deepEqual([store.getSnapshot().unseen, count(store), at(0).seen, at(0).read], [0, 2, true, false]);
});

test("preferences show at once, save in order, and roll back", async (t) => {
  const { server, open } = setUp(t);
  const { store, heard } = await open();
  const { preferences } = store;
  const news = () => preferences.getSnapshot().preferences.available.types[0];
  preferences.subscribe(() => {});
  await pass();
  const release = server.hold(/PUT/);
  preferences.update({ types: { news: { muted: true } } });
  preferences.update({ types: { news: { enabled: false } } });
  await pass();
  assert.deepEqual([news().muted, news().enabled, preferences.getSnapshot().saving, server.made(/PUT/).length], [true, false, true, 1]);
  await release();
  assert.deepEqual([news().enabled, preferences.getSnapshot().saving], [false, false]);

  server.failing = /PUT/;
  const saved = preferences.update({ channels: [{ type: "news", channel: "email", enabled: false }] });
  assert.deepEqual(news().selected_channels, []);
  assert.deepEqual([await saved, news().selected_channels], [false, ["email"]]);
  assert.equal(await preferences.update({ quiet_hours: { start: "07:00", end: "07:00:00" } }), false);
  assert.deepEqual([heard.error, server.made(/PUT/).length], [["UNREACHABLE", "EQUAL_QUIET_HOURS"], 3]);
});
