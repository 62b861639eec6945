// Against the built package, and a scripted server on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { inspect } from "node:util";
import * as client from "../dist/index.js";

const { Notify } = client;
const HELLO = { to: "ada", content: { title: "Hello" } };

const answer = (status, body, headers) => (response) =>
  response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
const failure = (status, code, headers) =>
  answer(status, { code, message: "No.", details: { a: ["b"] }, request_id: "r1" }, headers);
const done = answer(200, { id: "1" });
const hangUp = (response) => response.destroy();
const hang = () => {};
const stall = (response) => response.writeHead(200).write("{");

/** A client of a server that gives these answers in turn, and then the last one again. */
async function scripted(t, answers, options) {
  const received = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    received.push({ method, url, headers, body: await text(request) });
    (answers[received.length - 1] ?? answers.at(-1))(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/api/v1/`;
  const notify = new Notify({ url, apiKey: "nk_key\n", retries: { firstPauseMs: 1 }, ...options });
  return { notify, received, server };
}

for (const [name, call] of Object.entries({
  send: (notify) => notify.send(HELLO),
  sendBatch: (notify) => notify.sendBatch([HELLO]),
  broadcast: (notify) => notify.broadcast({}),
  publishEvent: (notify) => notify.publishEvent({ type: "paid" }),
  request: (notify) => notify.request("POST", "/notifications", { body: HELLO }),
})) {
  test(`every try of ${name} is the same request, and the next call has another key`, async (t) => {
    const script = [hangUp, answer(502, "Bad Gateway"), failure(503, "UNAVAILABLE"), done];
    const { notify, received } = await scripted(t, script);

    assert.deepEqual(await call(notify), { id: "1" });
    await call(notify);

    const [first, later] = [received[0], received.pop()];
    assert.deepEqual(received, Array(4).fill(first));
    assert.match(first.headers["idempotency-key"], /^[\da-f-]{36}$/);
    assert.notEqual(later.headers["idempotency-key"], first.headers["idempotency-key"]);
  });
}

test("the last error keeps the key", async (t) => {
  const { notify, received } = await scripted(t, [failure(503, "UNAVAILABLE")]);

  const error = await notify.send(HELLO).catch((thrown) => thrown);

  assert.ok(error instanceof client.Unavailable);
  const keys = received.map(({ headers }) => headers["idempotency-key"]);
  assert.deepEqual(keys, Array(5).fill(error.idempotencyKey));
});

test("a call that may have been carried out is repeated only if that is harmless", async (t) => {
  for (const [call, tries] of [
    [(notify) => notify.replayEntry("1"), 1],
    [(notify) => notify.updateTopic("news", {}), 1],
    [(notify) => notify.markRead("ada", "1"), 5],
    [(notify) => notify.putRecipient("ada"), 5],
  ]) {
    for (const fault of [hangUp, failure(500, "INTERNAL_ERROR")]) {
      const { notify, received } = await scripted(t, [fault]);
      await assert.rejects(call(notify), client.NotifyError);
      assert.equal(received.length, tries);
    }
  }
});

test("any call is repeated when its connection was refused", async (t) => {
  let tries = 0;
  const counted = (url, init) => (tries++, fetch(url, init));
  const { notify, server } = await scripted(t, [done], { fetch: counted });
  await once(server.close(), "close");

  const expected = { name: "ConnectionFailed", status: 0, message: /ECONNREFUSED/ };
  await assert.rejects(notify.replayEntry("1"), expected);
  assert.equal(tries, 5);
});

test("a 429 is repeated after its Retry-After, unless that is too long", async (t) => {
  const limited = (seconds) => failure(429, "RATE_LIMIT_EXCEEDED", { "Retry-After": seconds });
  // The client's own pause would pass the deadline.
  const options = { deadlineMs: 9000, retries: { firstPauseMs: 30_000 } };
  const short = await scripted(t, [limited(0), done], options);
  assert.deepEqual(await short.notify.replayEntry("1"), { id: "1" });

  for (const [seconds, limits] of [[31, {}], [10, options]]) {
    const long = await scripted(t, [limited(seconds), done], limits);
    await assert.rejects(long.notify.send(HELLO), client.RateLimitExceeded);
  }
});

test("the timeout ends a try, even in its body, and the deadline ends the call", async (t) => {
  const slow = await scripted(t, [stall, done], { timeoutMs: 400 });
  assert.deepEqual(await slow.notify.send(HELLO), { id: "1" });

  const hung = await scripted(t, [hang], { deadlineMs: 50, timeoutMs: Infinity });
  await assert.rejects(hung.notify.send(HELLO), { name: "ConnectionFailed", message: /timed out/ });
});

test("a signal ends a try or a pause with its reason", async (t) => {
  for (const first of [hang, failure(503, "UNAVAILABLE", { "Retry-After": 30 })]) {
    const controller = new AbortController();
    const thenAbort = (response) => (first(response), setTimeout(() => controller.abort("enough"), 50));
    const { notify, received } = await scripted(t, [thenAbort, done]);

    await assert.rejects(notify.send(HELLO, { signal: controller.signal }), (reason) => reason === "enough");
    await assert.rejects(notify.send(HELLO, { signal: controller.signal }));
    assert.equal(received.length, 1);
  }
});

test("each code of the OpenAPI document has a class, and an unknown one keeps its code", async (t) => {
  const document = JSON.parse(readFileSync(new URL("../../../docs/openapi.json", import.meta.url)));
  const codes = [...new Set(document.components.schemas.Error.properties.code.enum), "NEW"];
  const { notify } = await scripted(t, codes.map((code) => failure(400, code)));

  for (const code of codes) {
    const name =
      { VALIDATION_ERROR: "Invalid", NEW: "NotifyError" }[code] ??
      code.replace(/([A-Z])([A-Z]*)_?/g, (_, first, rest) => first + rest.toLowerCase());
    const error = await notify.send(HELLO).catch((thrown) => thrown);
    assert.equal(error.constructor, client[name]);
    assert.deepEqual(
      [error.name, error.code, error.status, error.message, error.details, error.requestId],
      [name, code, 400, "No.", { a: ["b"] }, "r1"],
    );
  }
});

test("an answer that is not Notify's is no success, and a redirect is not followed", async (t) => {
  for (const odd of [answer(200, "<html>"), answer(404, "null"), answer(301, "", { Location: "/" })]) {
    const { notify, received } = await scripted(t, [odd, done]);
    await assert.rejects(notify.send(HELLO), client.UnexpectedResponse);
    assert.equal(received.length, 1);
  }
  const { notify } = await scripted(t, [done]);
  await assert.rejects(notify.listTopics().next(), client.UnexpectedResponse);
});

test("a list fetches each page when it is needed, with the same filters", async (t) => {
  const page = (items, token) => answer(200, { items, next_page_token: token });
  const { notify, received } = await scripted(t, [page([1], "a+"), page([], "b"), page([2], null)]);
  const list = notify.listMessages("é/1", { unread: false, q: undefined, tenant: 7 });

  assert.deepEqual([(await list.next()).value, received.length], [1, 1]);
  assert.deepEqual([(await list.next()).value, (await list.next()).done], [2, true]);
  assert.deepEqual(
    received.map(({ url, headers }) => [url, headers["x-recipient"], headers["x-tenant"]]),
    ["", "&page_token=a%2B", "&page_token=b"].map((rest) => [
      `/api/v1/messages?unread=false${rest}`,
      "%C3%A9%2F1",
      "7",
    ]),
  );
});

test("values that JSON lacks are converted", async (t) => {
  const { notify, received } = await scripted(t, [done]);
  const big = Buffer.alloc(300_001, 251);
  const data = { at: new Date(0), big, id: 2n ** 64n, set: new Set([1]), map: new Map([["a", 1]]) };

  await notify.send({ data }, { idempotencyKey: "é 1%" });

  assert.deepEqual(JSON.parse(received[0].body).data, {
    at: "1970-01-01T00:00:00.000Z",
    big: big.toString("base64"),
    id: "18446744073709551616",
    set: [1],
    map: { a: 1 },
  });
  assert.equal(received[0].headers["idempotency-key"], "%C3%A9%201%");
  assert.equal(received[0].headers.authorization, "Bearer nk_key");
});

test("a value that would arrive as another is refused before any request", async (t) => {
  const { notify, received } = await scripted(t, [done]);

  for (const [call, message] of [
    [() => notify.send({ ...HELLO, send_at: new Date("soon") }), /send_at is an invalid Date/],
    [() => notify.send({ ...HELLO, data: { total: NaN } }), /total is NaN/],
    [() => notify.send(HELLO, { idempotencyKey: "" }), /idempotencyKey .* empty/],
    [() => notify.eraseRecipient(undefined), /id .* not undefined/],
    [() => notify.eraseRecipient(2 ** 60), /safe integer/],
    [() => notify.eraseRecipient(".."), /cannot put the id/],
    [() => notify.countUnread("ada", { tenant: "" }), /tenant .* empty/],
    [() => notify.countUnread("ada", { tenant: null }), /tenant .* not null/],
    [() => notify.createToken("ada", { tenant: null }), /tenant .* not null/],
    [() => notify.createToken("ada", { tenant: undefined }), /tenant/],
  ]) {
    await assert.rejects(call, { name: "TypeError", message });
  }
  assert.deepEqual(received, []);
});

test("bad options are named, and the key is never shown", () => {
  for (const [options, message] of [
    [{ apiKey: " " }, /NOTIFY_API_KEY/],
    [{ apiKey: "nk_a\nb" }, /^The API key has a space/],
    [{ url: "127.0.0.1:8000" }, /must start with http/],
    [{ timeoutMs: 0 }, /timeoutMs/],
    [{ retries: { count: NaN } }, /retries.count/],
  ]) {
    assert.throws(() => new Notify({ apiKey: "nk_key", ...options }), { message });
  }
  assert.doesNotMatch(inspect(new Notify({ apiKey: "nk_key" }), { showHidden: true }), /nk_key/);
});
