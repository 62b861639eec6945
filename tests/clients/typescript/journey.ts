// Runs in a project that has installed the packed client, against a real Notify.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import * as client from "@notify/client";
import { POST } from "./webhook.js";

const { Notify, recipientToken } = client;
const notify = new Notify();
const content = { title: "Grüße 👋" };

async function all<T>(list: AsyncIterable<T>): Promise<T[]> {
  const items = [];
  for await (const item of list) items.push(item);
  return items;
}

async function aSendWhoseAnswersAreLostGoesOutOnce() {
  const statuses: number[] = [];
  const lossy = new Notify({
    retries: { firstPauseMs: 1 },
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (statuses.push(response.status) < 3) throw new TypeError("fetch failed");
      return response;
    },
  });
  const sent = await lossy.send({ to: { id: "lossy" }, content, expires_at: new Date(Date.now() + 1e7) });

  assert.deepEqual(statuses, [202, 200, 200]);
  const inbox = await all(notify.listMessages("lossy"));
  assert.deepEqual(inbox.map((message) => [message.notification_id, message.title]), [[sent.id, content.title]]);
  assert.equal((await notify.getNotification(sent.id)).id, sent.id);
  assert.equal((await notify.recall(sent.id, { reason: "A test" })).recalled, 1);
}

async function listsInboxesAndTokens() {
  const id = "org/7 é%?";
  await notify.putRecipient(id, { name: "Zoë" });
  await notify.putTenant("acme", { name: "Acme" });
  await notify.putTenant("other");
  const sends = ["acme", "acme", "other"].map((tenant) => ({ to: id, tenant, content }));
  await notify.sendBatch(sends, { group: "g" });

  assert.equal((await notify.getRecipient(id)).name, "Zoë");
  assert.equal((await notify.getTenant("acme")).name, "Acme");
  assert.equal((await all(notify.listTenants({ page_size: 1 }))).length, 2);
  const filters = { group: "g", page_size: 2, created_after: new Date(0) };
  assert.equal((await all(notify.listNotifications(filters))).length, 3);
  const messages = await all(notify.listMessages(id, { tenant: "acme", page_size: 1 }));
  assert.equal(messages.length, 2);
  await assert.rejects(notify.markRead(id, messages[0].id, { tenant: "other" }), client.NotFound);
  await notify.markRead(id, messages[0].id);
  assert.equal((await notify.countUnread(id)).count, 2);
  await notify.updatePreferences(id, { quiet_hours: { start: "22:00", end: "07:00" } });
  assert.equal((await notify.getPreferences(id)).quiet_hours?.start, "22:00");

  const unread = async (apiKey: string) =>
    (await new Notify({ apiKey }).request("GET", "/messages/unread-count")).count;
  const who = { app: process.env.NOTIFY_APP ?? "", secret: process.env.NOTIFY_TOKEN_SECRET ?? "", recipient: id };
  assert.equal(await unread(await recipientToken(who)), 2);
  assert.equal(await unread(await recipientToken({ ...who, tenant: "acme" })), 1);
  assert.equal(await unread((await notify.createToken(id, { tenant: "acme", ttlSeconds: 600 })).token), 1);
  await assert.rejects(unread(await recipientToken({ ...who, ttlSeconds: -600 })), client.Unauthenticated);

  await notify.eraseTenant("other");
  assert.equal(await notify.eraseRecipient(id), undefined);
  assert.ok(!(await all(notify.listRecipients())).some((recipient) => recipient.id === id));
}

async function topicsBroadcastsAndEvents() {
  await notify.putRecipient("bo");
  await notify.createTopic({ code: "news", name: "News" });
  await notify.updateTopic("news", { name: "Weekly" });
  assert.equal((await notify.getTopic("news")).name, "Weekly");
  await notify.addSubscribers("news", ["bo", "lossy"]);
  await notify.removeSubscribers("news", ["lossy"]);
  assert.equal((await all(notify.listSubscribers("news"))).length, 1);
  await notify.deleteTopic("news");
  assert.deepEqual(await all(notify.listTopics()), []);
  await notify.addWatchers("doc:7", ["bo", "lossy"]);
  await notify.removeWatchers("doc:7", ["lossy"]);
  assert.equal((await all(notify.listWatchers("doc:7"))).length, 1);

  const fields: client.BroadcastFields = { content, audience: { scope: "single_user", user_id: "bo" } };
  const job = await notify.broadcast({ ...fields, dry_run: false }, { idempotencyKey: "é 1" });
  assert.equal((await notify.broadcast({ ...fields, dry_run: false }, { idempotencyKey: "é 1" })).id, job.id);
  const other = notify.broadcast({ ...fields, name: "Another" }, { idempotencyKey: "é 1" });
  await assert.rejects(other, client.RequestConflict);

  const event = await notify.publishEvent({ type: "paid", data: { order: 17 } }, { idempotencyKey: "e1" });
  assert.deepEqual([event.id, event.data], ["e1", { order: 17 }]);
  assert.deepEqual(await all(notify.listRuns()), []);
  assert.equal((await notify.cancelRuns("none")).cancelled, 0);
  await assert.rejects(notify.getRun("1234567"), client.NotFound);
  await assert.rejects(notify.retryRun("1234567"), client.NotFound);
}

async function uploadsExportsAndErrors() {
  const form = new FormData();
  form.set("file", new Blob(["id,name\nimported,Cy\n"]), "people.csv");
  assert.ok((await notify.request("POST", "/imports", { body: form })).id);
  assert.match(String(await notify.request("GET", "/outbox/dead/export", { query: { format: "csv" } })), /^id,/);

  // @ts-expect-error No such channel.
  const error = await notify.send({ to: "bo", content, channels: ["pigeon"] }).catch((thrown) => thrown);
  assert.ok(error instanceof client.Invalid && error.requestId);
  assert.deepEqual(Object.keys(error.details), ["channels.0"]);
}

/** The how-to's handler gets what the worker signs, before and during a rotation of the secret. */
async function webhooks() {
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const headers = request.headers as Record<string, string>;
    const status = async (body: Buffer) =>
      (await POST(new Request(url, { method: "POST", headers, body }))).status;
    const statuses = [await status(body), await status(Buffer.concat([body, Buffer.from(" ")]))];
    response.writeHead(statuses[0]).end();
    server.emit("webhook", statuses, { body, headers: request.headers });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const delivered = async () => {
    const arrival = once(server, "webhook", { signal: AbortSignal.timeout(60_000) });
    await notify.send({ to: "bo", type: "hooked", content, channels: ["webhook"] });
    const [statuses, request] = await arrival;
    assert.deepEqual(statuses, [204, 401]);
    return request;
  };

  const body = { code: "hook", channel: "webhook", provider: "webhook", config: { url } } as const;
  process.env.NOTIFY_WEBHOOK_SECRET = (await notify.request("POST", "/accounts", { body })).secret ?? "";
  await delivered();
  const { secret } = await notify.request("POST", "/accounts/{code}/rotate", { path: { code: "hook" }, body: {} });
  const request = await delivered();
  const event = await client.verifyWebhook<{ content: unknown }>({ ...request, secret });
  assert.deepEqual([event.id, event.data.content], [request.headers["webhook-id"], content]);
  server.close().closeAllConnections();
}

/** Only compiled: tsc fails if it accepts one of these. */
export async function mistakes() {
  // @ts-expect-error No target.
  await notify.send({ content });
  // @ts-expect-error No such route.
  await notify.request("GET", "/pigeons");
  // @ts-expect-error Not this route's method.
  await notify.request("DELETE", "/app");
  // @ts-expect-error The path's code is missing.
  await notify.request("GET", "/templates/{code}");
  // @ts-expect-error The body is missing.
  await notify.request("POST", "/topics");
  // @ts-expect-error This route has no body.
  await notify.request("GET", "/app", { body: { name: "x" } });
  // @ts-expect-error Not a list.
  notify.paginate("/app");
  // @ts-expect-error No such filter.
  notify.listMessages("bo", { unraed: true });
  // @ts-expect-error No such field in the result.
  console.log((await notify.getRecipient("bo")).nmae);
  // @ts-expect-error No such field in an item.
  for await (const entry of notify.paginate("/outbox/entries")) console.log(entry.nmae);
}

await aSendWhoseAnswersAreLostGoesOutOnce();
await listsInboxesAndTokens();
await topicsBroadcastsAndEvents();
await uploadsExportsAndErrors();
await webhooks();
