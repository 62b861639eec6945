// A user's program: the packed store against a real Notify. test_store.py compiles and runs it.

import { InboxStore, type Feed, type Message } from "@notify/inbox";
import "@notify/inbox/element";

type Call = (method: string, path: string, body?: object) => Promise<{ token: string }>;

const titles = (feed: Feed) => feed.getSnapshot().messages.map(({ title }) => title).join();

export async function journey(server: string, call: Call): Promise<void> {
  const send = (title: string, fields = {}) =>
    call("POST", "/notifications", { to: "ada", channels: ["in_app"], content: { title }, ...fields });
  const getToken = async ({ tenant }: { tenant?: string }) => (await call("POST", "/recipients/ada/token", { tenant })).token;
  const store = new InboxStore({ server, getToken });
  const feed = store.feed({}, { pageSize: 2 });
  const snoozed = store.feed({ snoozed: true });
  const heard: string[] = [];
  const errors: string[] = [];
  store.on("message", (message: Message) => heard.push(message.title));
  store.on("error", (error) => errors.push(error.code));
  for (const view of [feed, snoozed, store.preferences]) view.subscribe(() => {});
  const count = () => store.getSnapshot().unread.count;
  const at = (index: number) => feed.getSnapshot().messages[index];

  async function until(holds: () => unknown) {
    for (const deadline = Date.now() + 30_000; !holds(); ) {
      const state = JSON.stringify([store.getSnapshot(), titles(feed), heard, errors]);
      if (Date.now() > deadline) throw new Error(`Never true: ${holds}\n${state}`);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }
  async function saved(change: Promise<boolean>) {
    if (!(await change)) throw new Error(`Not saved: ${errors}`);
  }

  for (const title of ["Invoice one", "Parcel", "Invoice two"]) await send(title);
  store.start();
  await until(() => count() === 3 && titles(feed) === "Invoice two,Parcel" && store.getSnapshot().brand);
  feed.loadMore();
  await until(() => titles(feed) === "Invoice two,Parcel,Invoice one" && store.getSnapshot().sections.length);

  await send("Live");
  await until(() => heard.length && count() === 4);
  store.stop();
  await send("Missed", { tenant: "acme" });
  store.start();
  await until(() => count() === 5 && titles(feed) === "Missed,Live,Invoice two,Parcel,Invoice one");
  await until(() => heard.join() === "Live,Missed" && store.getSnapshot().unseen === 5);
  await saved(store.markSeen());

  for (const change of [store.delete, store.archive]) {
    await saved(change(at(1)));
    await until(() => count() === 4 && !titles(feed).includes("Live"));
    await saved(store.undo());
    await until(() => count() === 5 && at(1).title === "Live");
  }

  await saved(store.snooze(at(3), new Date(Date.now() + 3_600_000)));
  await until(() => titles(snoozed) === "Parcel" && count() === 4);
  await saved(store.unsnooze(snoozed.getSnapshot().messages[0]));
  await until(() => titles(snoozed) === "" && at(0).title === "Parcel" && count() === 5);

  feed.setFilter({ q: "invoice" });
  await until(() => titles(feed) === "Invoice two,Invoice one");
  await saved(feed.markAllRead());
  await until(() => store.getSnapshot().undo?.count === 2 && count() === 3);
  await saved(store.undo());
  await saved(store.markRead(at(0)));
  await saved(store.delete(at(1)));

  await saved(store.preferences.update({ quiet_hours: { start: "22:00", end: "07:00", timezone: "Asia/Tokyo" } }));
  await until(() => store.preferences.getSnapshot().preferences?.timezone === "Asia/Tokyo");

  store.configure({ tenant: "globex" });
  await until(() => titles(feed) === "Parcel,Live" && count() === 2 && store.getSnapshot().unseen === 1);
  await until(() => heard.join() === "Live,Missed" && !errors.length);
  store.stop();
}
