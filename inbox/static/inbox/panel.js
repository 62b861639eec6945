// What opens under the bell: the heading, search, tabs, and the list or the preferences.

import { ignoreRepeatedClicks } from "./clicks.js";
import { el, icon, iconButton, isWebUrl, redraw, shortCount } from "./dom.js";
import { MessageList } from "./list.js";
import { PreferencesPanel } from "./preferences.js";
import { Toast } from "./toast.js";

const SEARCH_PAUSE_MS = 200;
const MAX_SEARCH_LENGTH = 200;
const CLOCK_TICK_MS = 30_000;

export class Panel {
  #store;
  #host;
  #feed;
  #list;
  #preferences;
  #toast;
  /** "inbox", "snoozed", "archived" or "preferences". */
  #view = "inbox";
  #section = "";
  #external = null;
  #logo = null;
  #drawn = [];
  #unfollow = null;
  #searchTimer;
  #heading = el("header");
  #offline = el("div", { class: "offline", part: "offline" });
  #tabs = el("div", { class: "tabs", role: "tablist", onkeydown: (event) => this.#moveTab(event) });
  #search = el("input", { type: "search", maxlength: MAX_SEARCH_LENGTH, oninput: () => this.#searchSoon() });
  #unreadLabel = el("span");
  #filters = el("div", { class: "filters" });
  #body = el("div", { class: "view", id: "view" });

  /** `host` has `strings()`, `close()`, `act(message, action)`, `emit(name, detail)` and `say(text)`. */
  constructor(store, host) {
    this.#store = store;
    this.#host = host;
    this.#feed = store.feed({});
    this.#list = new MessageList(store, this.#feed, host);
    this.#preferences = new PreferencesPanel(store.preferences, host);
    this.#toast = new Toast(store, host);
    const onchange = ({ target }) => this.#feed.setFilter({ unread: target.checked });
    this.#filters.append(
      el("label", { class: "searchbox" }, icon("search"), this.#search),
      el("label", { class: "chip" }, el("input", { type: "checkbox", onchange }), this.#unreadLabel),
    );
    const onkeydown = (event) => this.#undoByKey(event);
    this.element = el(
      "div",
      { class: "panel", part: "panel", id: "panel", tabindex: "-1", hidden: true, onkeydown },
      [this.#heading, this.#offline, this.#tabs, this.#filters, this.#body, this.#toast.element],
    );
    ignoreRepeatedClicks(this.element);
  }

  set shown(shown) {
    if (shown === !this.element.hidden) return;
    this.element.hidden = !shown;
    this.#follow();
  }

  warn(error) {
    this.#toast.warn(error);
  }

  /** Draws what has changed in the store or in the strings. */
  draw() {
    const { connection, unread, sections, brand } = this.#store.getSnapshot();
    const strings = this.#host.strings();
    this.#toast.draw();
    // A button that is replaced between press and release gets no click, so each part is drawn only when it must be.
    const [before, now] = [this.#drawn, [strings, brand, sections, JSON.stringify(unread)]];
    const [newStrings, newBrand, ...newTabs] = now.map((part, index) => part !== before[index]);
    this.#drawn = now;
    if (newBrand) this.#logo = logoOf(brand);
    if (newStrings) this.#translate(strings);
    if (newStrings || newBrand) this.#drawFrame();
    else if (newTabs.includes(true)) this.#drawTabs();
    const wasOffline = !this.#offline.hidden;
    this.#offline.hidden = connection !== "offline";
    if (!this.element.hidden && (newStrings || wasOffline === this.#offline.hidden)) this.#content.draw();
  }

  /** Only what is on screen is subscribed to, so a closed panel loads nothing. */
  #follow() {
    this.#unfollow?.();
    this.#unfollow = null;
    if (this.element.hidden) return;
    const source = this.#view === "preferences" ? this.#store.preferences : this.#feed;
    const unsubscribe = source.subscribe(() => this.#content.draw());
    const clock = setInterval(() => this.#content.draw(), CLOCK_TICK_MS);
    this.#unfollow = () => {
      unsubscribe();
      clearInterval(clock);
    };
    this.#content.draw();
  }

  get #content() {
    return this.#view === "preferences" ? this.#preferences : this.#list;
  }

  #translate(strings) {
    this.element.ariaLabel = strings.notifications;
    this.#tabs.ariaLabel = strings.sections;
    this.#search.ariaLabel = this.#search.placeholder = strings.search;
    this.#unreadLabel.textContent = strings.unreadOnly;
    const retry = el("button", { class: "button", onclick: () => this.#store.retry() }, strings.retry);
    this.#offline.replaceChildren(strings.offline, retry);
  }

  #drawFrame() {
    const view = this.#view;
    const external = view === "inbox" ? this.#external : null;
    redraw(this.#heading, this.#headingParts());
    this.#drawTabs();
    this.#tabs.hidden = view !== "inbox";
    this.#filters.hidden = view === "preferences" || Boolean(external);
    const body = external ?? this.#content.element;
    if (this.#body.firstChild !== body) this.#body.replaceChildren(body);
    this.#body.role = view === "inbox" ? "tabpanel" : null;
  }

  #headingParts() {
    const strings = this.#host.strings();
    const close = iconButton("close", strings.close, this.#host.close);
    if (this.#view !== "inbox") {
      const back = iconButton("back", strings.back, () => this.#go("inbox"));
      return [back, el("h2", {}, strings[this.#view]), close];
    }
    return [
      this.#logo,
      el("h2", {}, strings.notifications),
      !this.#external && iconButton("readAll", strings.readAll, () => this.#feed.markAllRead()),
      iconButton("snooze", strings.snoozed, () => this.#go("snoozed")),
      iconButton("archive", strings.archived, () => this.#go("archived")),
      iconButton("preferences", strings.preferences, () => this.#go("preferences")),
      close,
    ];
  }

  #go(view) {
    this.#view = view;
    if (view !== "preferences") {
      const section = view === "inbox" ? this.#section : "";
      this.#feed.setFilter({ section, archived: view === "archived", snoozed: view === "snoozed" });
    }
    this.#drawFrame();
    this.#follow();
    this.#heading.querySelector("button").focus();
  }

  #drawTabs() {
    const { sections, unread } = this.#store.getSnapshot();
    const tabs = [{ section: "", title: this.#host.strings().all }, ...sections];
    redraw(this.#tabs, tabs.map((tab) => this.#tab(tab, tab.section ? unread.sections[tab.section] : unread.count)));
  }

  #tab({ section, title, source }, count) {
    const selected = section === (this.#external?.name ?? this.#section);
    const onclick = () => {
      // An external section stores nothing here: the page fills its slot.
      const isExternal = source && source !== "notify";
      this.#external = isExternal ? el("slot", { name: section, class: "scroller" }) : null;
      if (!isExternal) this.#section = section;
      this.#feed.setFilter({ section: this.#section });
      this.#drawFrame();
      this.#host.emit("section", { section, source });
    };
    const state = { "aria-selected": String(selected), tabindex: selected ? "0" : "-1" };
    return el(
      "button",
      { role: "tab", "aria-controls": "view", "data-focus": `tab/${section}`, ...state, onclick },
      title,
      count && el("span", { class: "count" }, shortCount(count)),
    );
  }

  #moveTab(event) {
    const tabs = [...this.#tabs.children];
    const at = tabs.indexOf(event.target);
    const [next, previous] = this.#host.strings().dir === "rtl" ? ["Left", "Right"] : ["Right", "Left"];
    const to = { [`Arrow${next}`]: (at + 1) % tabs.length, [`Arrow${previous}`]: at - 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    tabs.at(to).focus();
    tabs.at(to).click();
  }

  #searchSoon() {
    clearTimeout(this.#searchTimer);
    this.#searchTimer = setTimeout(() => this.#feed.setFilter({ q: this.#search.value.trim() }), SEARCH_PAUSE_MS);
  }

  /** The undo button comes after an endless list, which is too far for the Tab key. */
  #undoByKey(event) {
    const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
    const isOurs = this.element.contains(event.target) && event.target !== this.#search;
    if (!isUndo || !isOurs || !this.#store.getSnapshot().undo) return;
    event.preventDefault();
    this.#store.undo();
  }
}

function logoOf(brand) {
  if (!isWebUrl(brand?.logo_url)) return null;
  const source = { src: brand.logo_url, alt: brand.name ?? "", referrerpolicy: "no-referrer" };
  return el("img", { class: "logo", part: "logo", ...source, onerror: ({ target }) => (target.hidden = true) });
}
