// The component's texts: English at once, any other language on demand, and the page's own over both.
import en from "./strings/en.js";

/** @typedef {typeof en} English */
/** @typedef {{ other: string } & Partial<Record<Intl.LDMLPluralRule | number, string>>} Plural */
/** @typedef {(...values: any[]) => string} Phrase */
/** @typedef {"bell" | "bellUnseen"} Counted */
/** @typedef {"arrived" | "bellOffline" | "snoozedUntil" | "timeZone" | "useTimeZone"} Filled */
/**
 * @typedef {Omit<English, Counted | Filled> & Record<Counted | Filled, Phrase>
 *   & { locale: string, dir: "ltr" | "rtl" }} Strings
 */
/**
 * @typedef {{ [Key in keyof English]?: Key extends Counted ? string | Plural | Phrase
 *   : Key extends Filled ? string | Phrase : Partial<English[Key]> }} StringOverrides
 */

// By language and script. Each path is spelled out, so that a bundler makes a chunk of it.
const LOADERS = new Map(
  Object.entries({
    "ar-Arab": () => import("./strings/ar.js"),
    "de-Latn": () => import("./strings/de.js"),
    "es-Latn": () => import("./strings/es.js"),
    "fr-Latn": () => import("./strings/fr.js"),
    "ja-Jpan": () => import("./strings/ja.js"),
    "ko-Kore": () => import("./strings/ko.js"),
    "pt-Latn": () => import("./strings/pt.js"),
    "zh-Hans": () => import("./strings/zh.js"),
  }),
);
const RIGHT_TO_LEFT = /-(Arab|Hebr|Thaa|Syrc|Nkoo|Adlm)$/;
const PLACEHOLDER = /\{(\w+)\}/g;

const loaded = new Map([["en-Latn", en]]);

// The browser has the CLDR's likely scripts, by which the server chooses section titles too.
function parse(tag) {
  try {
    const locale = new Intl.Locale(tag.replaceAll("_", "-"));
    const { language, script } = locale.maximize();
    return { locale: locale.baseName, writing: `${language}-${script}` };
  } catch {
    return { locale: "en", writing: "en-Latn" }; // Not a language tag.
  }
}

const isObject = (value) => typeof value === "object" && value !== null;

/** A function of the English text's placeholders, in their order. */
function phrase(text, names, locale) {
  return (...given) => {
    const values = new Map(names.map((name, index) => [name, given[index]]));
    const count = values.get("count");
    const form = isObject(text) ? (text[count] ?? text[new Intl.PluralRules(locale).select(count)] ?? text.other) : text;
    return form.replace(PLACEHOLDER, (whole, name) =>
      values.has(name) ? (values.get(name)?.toLocaleString(locale) ?? "") : whole,
    );
  };
}

const isText = (value) => typeof value === "string";
const isGroup = (key) => isObject(en[key]) && !("other" in en[key]);
const namesIn = (key) => [...(en[key].other ?? en[key]).matchAll(PLACEHOLDER)].map((match) => match[1]);

function fits(key, value) {
  if (!Object.hasOwn(en, key)) return false;
  const isTexts = isObject(value) && Object.values(value).every(isText);
  if (isGroup(key)) return isTexts;
  if (isTexts) return isObject(en[key]) && "other" in value;
  return isText(value) || (typeof value === "function" && namesIn(key).length > 0);
}

function usable(overrides) {
  const given = Object.entries(overrides ?? {}).filter(([key, value]) => {
    if (value === undefined || value === null) return false;
    if (fits(key, value)) return true;
    const why = Object.hasOwn(en, key) ? `it must be like ${JSON.stringify(en[key])}` : "there is no such string";
    console.warn(`notify-inbox: strings.${key} is ignored: ${why}.`);
    return false;
  });
  return Object.fromEntries(given);
}

/**
 * In the language if it has been loaded, else in English.
 * @param {string | null | undefined} language
 * @param {StringOverrides | null} [overrides]
 * @returns {Strings}
 */
export function stringsFor(language, overrides) {
  const own = usable(overrides);
  let { locale, writing } = parse(language);
  // A page that brings most strings itself gets its language's plurals, dates and direction.
  const isOwn = Object.keys(own).length * 2 > Object.keys(en).length;
  if (!loaded.has(writing) && !isOwn) ({ locale, writing } = parse("en"));
  const texts = loaded.get(writing) ?? en;
  const strings = /** @type {Strings} */ ({ locale, dir: RIGHT_TO_LEFT.test(writing) ? "rtl" : "ltr" });
  for (const key of Object.keys(en)) {
    const text = own[key] ?? texts[key];
    if (isGroup(key)) strings[key] = { ...texts[key], ...own[key] };
    else if (typeof text === "function" || !namesIn(key).length) strings[key] = text;
    else strings[key] = phrase(text, namesIn(key), locale);
  }
  return strings;
}

/**
 * Never rejects: a language that cannot be fetched gives English.
 * @param {string | null | undefined} language
 * @param {StringOverrides | null} [overrides]
 * @returns {Promise<Strings>}
 */
export async function loadStrings(language, overrides) {
  const { writing } = parse(language);
  if (LOADERS.has(writing) && !loaded.has(writing)) {
    try {
      loaded.set(writing, (await LOADERS.get(writing)()).default);
    } catch (error) {
      console.warn(`notify-inbox: the language ${language} could not be loaded.`, error);
    }
  }
  return stringsFor(language, overrides);
}

/**
 * "5 minutes ago" within a week, and the date after that.
 * @param {string} time
 * @param {Strings} strings
 * @returns {string}
 */
export function timeAgo(time, strings) {
  const minutes = Math.floor((Date.now() - new Date(time).getTime()) / 60_000);
  const relative = new Intl.RelativeTimeFormat(strings.locale);
  if (minutes < 1) return strings.justNow;
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 24 * 60) return relative.format(-Math.floor(minutes / 60), "hour");
  if (minutes < 7 * 24 * 60) return relative.format(-Math.floor(minutes / (24 * 60)), "day");
  return new Date(time).toLocaleDateString(strings.locale, { dateStyle: "medium" });
}
