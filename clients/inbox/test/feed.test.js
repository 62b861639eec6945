// Pages, filters, and answers that race the stream.

import assert from "node:assert/strict";
import { test } from "node:test";

import { pass, setUp, titles } from "./fake.js";

test("pages and filter outlive a failed page, a hidden tab and a closed panel", async (t) => {
  const { server, open, hide } = setUp(t);
  server.sendMany(100);
  const { feed, leave, at } = await open({}, { section: "system" });
  feed.loadMore();
  await pass();
  server.failing = /page_token/;
  feed.loadMore();
  await pass();
  assert.deepEqual([feed.getSnapshot().status, feed.getSnapshot().error.code, titles(feed).length], ["failed", "UNREACHABLE", 40]);
  server.failing = null;
  feed.retry();
  await pass();
  const before = feed.getSnapshot().messages;
  assert.equal(before.length, 60);

  await hide(true);
  await hide(false);
  assert.equal(feed.getSnapshot().messages, before);

  leave();
  server.sendMany(30, "new");
  server.change([server.rows[99]], "deleted", { deleted_at: "now" });
  await pass();
  feed.subscribe(() => {});
  await pass();
  assert.deepEqual([at(0).title, at(30).title], ["new30", "m99"]);
  assert.equal(at(88), before[59]);
  assert.equal(new Set(titles(feed)).size, titles(feed).length);
});

test("an answer older than the stream's news does not undo it", async (t) => {
  const { server, open } = setUp(t);
  server.sendMany(2);
  const { feed, at } = await open();
  const release = server.hold(/GET \/messages\?/);
  feed.refresh();
  await pass();
  server.send("m3");
  server.change([server.rows[0]], "deleted", { deleted_at: "now" });
  server.change([server.rows[1]], "read", { read: true });
  await pass();
  await release();
  assert.deepEqual([titles(feed), at(1).read], [["m3", "m2"], true]);
});

test("the answer for an earlier filter is dropped, and a search takes only what it finds", async (t) => {
  const { server, open } = setUp(t);
  for (const title of ["apple", "pear"]) server.send(title);
  const { feed } = await open();
  const release = server.hold(/q=apple/);
  feed.setFilter({ q: "apple" });
  feed.setFilter({ q: "pear" });
  await release();
  for (const title of ["plum", "pear 2"]) server.send(title);
  await pass();
  assert.deepEqual(titles(feed), ["pear 2", "pear"]);
  server.calls = [];
  feed.setFilter({ q: "pear", unread: false });
  assert.deepEqual(server.calls, []);
});

test("loadMore twice loads one page, and waits for a refresh", async (t) => {
  const { server, open } = setUp(t);
  server.sendMany(70);
  const { feed } = await open();
  feed.loadMore();
  feed.loadMore();
  await pass();
  assert.equal(titles(feed).length, 40);
  feed.refresh();
  feed.loadMore();
  await pass();
  assert.equal(titles(feed).length, 60);
});

test("arrivals respect the filter, and expired messages leave", async (t) => {
  const { server, open } = setUp(t);
  const { feed } = await open({}, { section: "system", unread: true });
  server.send("other", { section: "activity" });
  server.send("muted", { muted: true });
  server.send("brief", { expires_at: new Date(Date.now() + 10_000).toISOString() });
  await pass();
  assert.deepEqual(titles(feed), ["brief"]);
  await pass(30_000);
  assert.deepEqual(titles(feed), []);
});

test("a subscriber that throws stops no other", async (t) => {
  const { server, open } = setUp(t);
  const logged = t.mock.method(console, "error", () => {});
  const { feed, heard } = await open();
  feed.subscribe(() => assert.fail("a bug of the page"));
  server.send("one");
  await pass();
  assert.deepEqual([heard.message, logged.mock.callCount()], [["one"], 1]);
});
