// The guards. tests/clients/test_typescript.py checks both kinds of signature with the real server.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { recipientToken, verifyWebhook, WebhookInvalid } from "../dist/index.js";

const KEY = Buffer.from("the key of a test's receiver");
const SECRET = `whsec_${KEY.toString("base64")}`;
const OTHER = `whsec_${btoa("another receiver's key")}`;
const BODY = '{"type":"paid","data":{"name":"Zoë"}}';

function signed({ key = KEY, age = 0 } = {}) {
  const timestamp = String(Math.floor(Date.now() / 1000) - age);
  const signature = createHmac("sha256", key).update(`m1.${timestamp}.${BODY}`).digest("base64");
  return { "webhook-id": "m1", "Webhook-Timestamp": timestamp, "webhook-signature": `v1,${signature}` };
}

const verify = (change) => verifyWebhook({ secret: SECRET, body: BODY, headers: signed(), ...change });

test("a webhook is verified in each form that frameworks give it", async () => {
  const twice = signed();
  twice["webhook-signature"] = `v1,old ${twice["webhook-signature"]}`;

  for (const change of [
    { body: Buffer.from(BODY) },
    { body: await new Response(BODY).arrayBuffer() },
    { headers: new Headers(signed()) },
    { headers: twice },
    { headers: signed({ age: 400 }), toleranceSeconds: 600 },
    { secret: [OTHER, SECRET] },
    { secret: SECRET.replaceAll("=", "") },
    { secret: "not base64!", headers: signed({ key: "not base64!" }) },
  ]) {
    assert.deepEqual(await verify(change), { id: "m1", ...JSON.parse(BODY) });
  }
});

test("a changed, old or unsigned webhook is refused", async () => {
  const good = signed();

  for (const change of [
    { secret: OTHER },
    { body: `${BODY} ` },
    { headers: { ...good, "webhook-id": "m2" } },
    { headers: { ...good, "webhook-signature": `${good["webhook-signature"]}A` } },
    { headers: { ...good, "webhook-signature": "v1," } },
    { headers: { ...good, "webhook-signature": undefined } },
    { headers: signed({ age: 310 }) },
    { headers: signed({ age: -310 }) },
    { headers: signed({ age: NaN }) },
  ]) {
    await assert.rejects(verify(change), WebhookInvalid);
  }
});

test("the receiver's own mistakes are told apart from a bad request", async () => {
  for (const secret of [undefined, "", [], "whsec_", "whsec_!"]) {
    await assert.rejects(verify({ secret }), { name: "TypeError", message: /secret/ });
  }
  await assert.rejects(verify({ body: JSON.parse(BODY) }), { name: "TypeError", message: /raw body/ });
});

test("a token lasts an hour, and is not signed for a missing id", async (t) => {
  t.mock.method(Date, "now", () => 1_000_500);
  const options = { app: "shop", recipient: 7, secret: "secret" };

  const claims = Buffer.from((await recipientToken(options)).split(".")[1], "base64url");

  assert.deepEqual(JSON.parse(claims), { app: "shop", sub: "7", exp: 4600 });
  for (const [name, value] of [
    ["recipient", undefined],
    ["tenant", null],
    ["tenant", undefined],
    ["tenant", ""],
    ["secret", undefined],
    ["ttlSeconds", NaN],
  ]) {
    await assert.rejects(recipientToken({ ...options, [name]: value }), new RegExp(name));
  }
});
