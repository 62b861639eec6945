import { randomUUID } from "node:crypto";
import createClient from "openapi-fetch";
import type { paths } from "./notify.js";

const notify = createClient<paths>({
  baseUrl: process.env.NOTIFY_URL ?? "http://127.0.0.1:8000",
  headers: { Authorization: `Bearer ${process.env.NOTIFY_API_KEY}` },
});

const { data, error } = await notify.POST("/api/v1/notifications", {
  params: { header: { "Idempotency-Key": randomUUID() } },
  body: {
    to: { id: "u1", name: "Ada" },
    content: { title: "Hello from TypeScript" },
    channels: ["in_app"],
  },
});
if (error) throw new Error(`${error.code}: ${error.message}`);
console.log(JSON.stringify({ id: data.id, inbox: data.counts.inbox }));
