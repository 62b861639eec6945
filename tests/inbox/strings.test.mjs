import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

const folder = new URL("../../inbox/static/inbox/", import.meta.url);
const { loadStrings, stringsFor, timeAgo } = await import(new URL("strings.js", folder));
const textsIn = async (file) => (await import(new URL(`strings/${file}`, folder))).default;
const en = await textsIn("en.js");
const names = (text) => [...text.matchAll(/\{(\w+)\}/g)].map((match) => match[1]).sort();

function shape(texts) {
  if (typeof texts === "string") return texts.trim() && names(texts);
  if ("other" in texts) return { other: names(texts.other) };
  return Object.fromEntries(Object.entries(texts).map(([key, each]) => [key, shape(each)]));
}

test("a language is English until it is loaded", async () => {
  assert.equal(stringsFor("de").close, "Close");
  assert.equal((await loadStrings("de")).close, "Schließen");
  assert.equal(stringsFor("de-AT").close, "Schließen");
});

for (const file of readdirSync(new URL("strings/", folder))) {
  test(`${file} has every string and placeholder, and shows each count`, async () => {
    const [texts, language] = [await textsIn(file), file.slice(0, -3)];
    assert.deepEqual(shape(texts), shape(en));
    const strings = await loadStrings(language);
    assert.equal(strings.retry, texts.retry);
    for (const key of Object.keys(en).filter((each) => en[each].other)) {
      for (const count of [3, 11, 100, 1e6]) assert.ok(strings[key](count).includes(count.toLocaleString(language)));
      for (const count of [0, 1, 2]) assert.doesNotMatch(strings[key](count), /[{}]/);
    }
  });
}

test("the component asks only for strings that exist", () => {
  const scripts = readdirSync(folder).filter((file) => file.endsWith(".js") && file !== "strings.js");
  const source = scripts.map((file) => readFileSync(new URL(file, folder), "utf8")).join("");
  const asked = [...source.matchAll(/\bstrings\.(?!js\b)(\w+)/g)].map((match) => match[1]);
  assert.ok(asked.length > 20);
  assert.deepEqual(asked.filter((key) => !(key in stringsFor("en"))), []);
});

test("plurals follow the language", async () => {
  const [fr, ar] = [await loadStrings("fr"), await loadStrings("ar")];
  assert.deepEqual([0, 1, 2].map((count) => fr.bell(count)), [
    "Notifications",
    "Notifications, 1 non lue",
    "Notifications, 2 non lues",
  ]);
  const forms = [0, 1, 2, 3, 11, 100].map((count) => ar.bell(count).replace(/\p{N}+/u, ""));
  assert.equal(new Set(forms).size, 6);
});

test("a region keeps its formats, and an unknown tag gives English", async () => {
  for (const [tag, locale, dir, close] of [
    ["pt_BR", "pt-BR", "ltr", "Fechar"],
    ["es-419", "es-419", "ltr", "Cerrar"],
    ["ar-EG", "ar-EG", "rtl", "إغلاق"],
    ["zh-SG", "zh-SG", "ltr", "关闭"],
    ...["zh-TW", "he", "../de", "", null].map((each) => [each, "en", "ltr", "Close"]),
  ]) {
    const strings = await loadStrings(tag);
    assert.deepEqual([strings.locale, strings.dir, strings.close], [locale, dir, close]);
  }
  assert.equal(timeAgo(new Date(Date.now() - 5.5 * 60_000).toISOString(), stringsFor("de")), "vor 5 Minuten");
});

test("a page overrides texts, plurals and parts of a group", async () => {
  const strings = await loadStrings("de", {
    empty: "Fertig",
    channels: { sms: "Text" },
    bell: { one: "Eine", other: "{count} {neue}" },
    arrived: "» {title}",
    timeZone: (zone) => zone.toLowerCase(),
  });
  assert.deepEqual(
    [strings.empty, strings.channels.sms, strings.channels.email, strings.bell(1), strings.bell(1200)],
    ["Fertig", "Text", "E-Mail", "Eine", "1.200 {neue}"],
  );
  assert.deepEqual([strings.arrived("$& {title}"), strings.timeZone("UTC")], ["» $& {title}", "utc"]);
  assert.equal(stringsFor("de").empty, "Alles erledigt");
});

test("a bad override is named and ignored", ({ mock }) => {
  const warn = mock.method(console, "warn", () => {});
  const strings = stringsFor("en", { emty: "x", bell: { one: "x" }, channels: "x", close: 1, back: undefined });
  assert.deepEqual([strings.bell(1), strings.channels.sms, strings.close], ["Notifications, 1 unread", "SMS", "Close"]);
  const named = warn.mock.calls.map((call) => /strings\.(\w+)/.exec(call.arguments[0])[1]);
  assert.deepEqual(named, ["emty", "bell", "channels", "close"]);
});

test("a page may bring a language of its own", () => {
  assert.equal(stringsFor("he", { close: "סגירה" }).dir, "ltr");
  const { undo: _, ...most } = en;
  const strings = stringsFor("he", { ...most, bell: { two: "שתיים", other: "{count}" } });
  assert.deepEqual([strings.locale, strings.dir, strings.bell(2), strings.undo], ["he", "rtl", "שתיים", "Undo"]);
});
