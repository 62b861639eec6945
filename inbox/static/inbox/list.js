// Draws a feed as an endless list.

import { el, icon, iconButton, isWebUrl, notice, redraw, spinner } from "./dom.js";
import { formatted } from "./formatted.js";
import { snoozeChoices, snoozedUntil } from "./snooze.js";
import { timeAgo } from "./strings.js";

export class MessageList {
  #feed;
  #store;
  #host;
  /** The message and its row, by id. */
  #rows = new Map();
  #expanded = new Set();
  #rowStrings;
  #list = el("ul", { class: "messages", onkeydown: (event) => this.#moveFocus(event) });
  #foot = el("div", { class: "foot" });
  element = el("div", { class: "scroller", tabindex: "-1" }, this.#list, this.#foot);
  #nearEnd = new IntersectionObserver(
    (entries) => entries.some((entry) => entry.isIntersecting) && this.#feed.loadMore(),
    { root: this.element, rootMargin: "200px" },
  );

  constructor(store, feed, host) {
    this.#store = store;
    this.#feed = feed;
    this.#host = host;
  }

  get #strings() {
    return this.#host.strings();
  }

  get #showsSnoozed() {
    return Boolean(this.#feed.getSnapshot().filter.snoozed);
  }

  draw() {
    const { messages, status } = this.#feed.getSnapshot();
    if (this.#rowStrings !== this.#strings) this.#rows.clear();
    this.#rowStrings = this.#strings;
    const active = this.element.getRootNode().activeElement;
    const place = [...this.#list.children].findIndex((row) => row.contains(active));
    this.#rows = new Map(messages.map((message) => [message.id, { message, row: this.#rowOf(message) }]));
    const rows = [...this.#rows.values()].map(({ row }) => row);
    // Rows that stay are left in place, which keeps their focus, selection and scroll position.
    const staying = new Set(rows);
    for (const row of [...this.#list.children]) if (!staying.has(row)) row.remove();
    rows.forEach((row, index) => {
      if (this.#list.children[index] !== row) this.#list.insertBefore(row, this.#list.children[index]);
    });
    if (place >= 0 && !active.isConnected) {
      const row = rows[Math.min(place, rows.length - 1)];
      const same = row?.querySelector(`[data-focus="${active.dataset.focus}"]`);
      (same ?? row?.querySelector(".open") ?? this.element).focus();
    }
    for (const time of this.#list.querySelectorAll("time")) {
      time.textContent = timeAgo(time.dateTime, this.#strings);
    }
    this.#list.setAttribute("aria-busy", status === "loading");
    redraw(this.#foot, this.#ending());
    this.#nearEnd.disconnect();
    if (status === "ready") this.#nearEnd.observe(this.#foot);
  }

  #ending() {
    const { status, messages, hasMore, filter } = this.#feed.getSnapshot();
    const strings = this.#strings;
    const button = (label, onclick) => el("button", { class: "button", "data-focus": "more", onclick }, label);
    if (status === "failed") {
      return notice("alert", strings.failed, button(strings.retry, () => this.#feed.retry()));
    }
    if (status === "idle" && this.#store.getSnapshot().connection === "offline") return notice("alert", strings.failed);
    if (hasMore) return button(strings.more, () => this.#feed.loadMore());
    if (messages.length) return null;
    if (status !== "ready") return spinner(strings);
    if (filter.q) return notice("search", strings.noResults);
    if (filter.snoozed) return notice("snooze", strings.emptySnoozed);
    if (filter.archived) return notice("archive", strings.emptyArchive);
    return notice("tray", strings.empty, el("span", {}, strings.emptyHint));
  }

  #rowOf(message) {
    const drawn = this.#rows.get(message.id);
    return drawn && looksSame(drawn.message, message) ? drawn.row : this.#row(message);
  }

  #row(message) {
    const strings = this.#strings;
    const expanded = this.#expanded.has(message.id);
    const unread = isUnread(message);
    const row = el(
      "li",
      { class: "message", part: "message", "data-unread": unread, "data-expanded": expanded },
      avatar(message),
      el(
        "div",
        { class: "content" },
        el(
          "button",
          { class: "open", "data-focus": "open", dir: "auto", onclick: () => this.#open(message, row) },
          // With a direction of its own, this word does not decide the title's.
          unread && el("span", { class: "spoken", dir: strings.dir }, `${strings.unreadOnly}: `),
          message.title,
        ),
        message.summary && el("p", { class: "summary", dir: "auto" }, message.summary),
        this.#body(message),
        picture(message.image_url, "picture"),
        message.card && this.#card(message),
        this.#showsSnoozed && el("p", { class: "returns" }, snoozedUntil(message.snoozed_until, strings)),
        el(
          "div",
          { class: "meta" },
          message.priority === "urgent" && el("span", { class: "urgent" }, strings.urgent),
          message.sender?.name && el("span", { class: "sender" }, message.sender.name),
          el("time", { datetime: message.sent_at }),
        ),
      ),
      this.#tools(message),
    );
    return row;
  }

  #body(message) {
    if (!message.body_html) return message.body && el("p", { class: "body", dir: "auto" }, message.body);
    const follow = (event, url) => {
      // Anything but a plain click on a web link is left to the browser.
      if (!isWebUrl(url) || event.ctrlKey || event.metaKey || event.shiftKey) return this.#act(message, null);
      event.preventDefault();
      this.#act(message, { type: "url", param: url });
    };
    // A link that has the keyboard must not be in the part that is cut off.
    const onfocusin = ({ target }) => {
      if (!target.matches(":focus-visible")) return;
      target.closest(".message").setAttribute("data-expanded", "");
      this.#expanded.add(message.id);
    };
    return el("div", { class: "body formatted", dir: "auto", onfocusin }, formatted(message.body_html, follow));
  }

  #tools(message) {
    const store = this.#store;
    const tool = (name, change, attributes) =>
      iconButton(name, this.#strings[name], () => change.call(store, message), attributes);
    const remove = tool("delete", store.delete);
    if (this.#showsSnoozed) return el("div", { class: "tools" }, tool("unsnooze", store.unsnooze), remove);
    const mark = { "data-focus": "mark" };
    return el(
      "div",
      { class: "tools" },
      isUnread(message) ? tool("read", store.markRead, mark) : tool("unread", store.markUnread, mark),
      !message.archived && this.#snoozeTool(message),
      message.archived ? tool("unarchive", store.unarchive) : tool("archive", store.archive),
      remove,
    );
  }

  #snoozeTool(message) {
    let choices = null;
    const toggle = () => {
      choices?.remove();
      choices = choices ? null : snoozeChoices(message, this.#strings, (until) => this.#store.snooze(message, until));
      button.setAttribute("aria-expanded", Boolean(choices));
      if (!choices) return button.focus();
      choices.addEventListener("keydown", (event) => {
        if (event.key !== "Escape") return;
        event.stopPropagation();
        toggle();
      });
      button.closest(".message").querySelector(".content").append(choices);
      (choices.querySelector("button:enabled") ?? choices).focus();
    };
    const button = iconButton("snooze", this.#strings.snooze, toggle, { "aria-expanded": "false" });
    return button;
  }

  #card(message) {
    const { title, text, image_url, fields, buttons } = message.card;
    const button = ({ label, url, value }) => {
      const action = url ? { type: "url", param: url } : { type: "button", param: value };
      return el("button", { class: "button", onclick: () => this.#act(message, action) }, label);
    };
    const field = ({ label, value }) => el("div", {}, el("dt", {}, label), el("dd", {}, value));
    return el(
      "div",
      { class: "card" },
      title && el("strong", {}, title),
      text && el("p", {}, text),
      picture(image_url, "picture"),
      fields?.length && el("dl", {}, fields.map(field)),
      buttons?.length && el("div", { class: "buttons" }, buttons.map(button)),
    );
  }

  #open(message, row) {
    if (row.toggleAttribute("data-expanded")) this.#expanded.add(message.id);
    else this.#expanded.delete(message.id);
    this.#act(message, message.action);
  }

  #act(drawn, action) {
    const message = this.#rows.get(drawn.id)?.message ?? drawn;
    // A snoozed message is to come back unread.
    if (!message.read && !this.#showsSnoozed) this.#store.markRead(message);
    if (action) this.#host.act(message, action);
  }

  #moveFocus(event) {
    const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    if (!sibling) return;
    event.preventDefault();
    event.target.closest(".message")[sibling]?.querySelector(".open").focus();
  }
}

/** Opening the panel marks messages seen. A new row for that would lose a click that has begun. */
function looksSame(one, other) {
  const shown = (message) => JSON.stringify({ ...message, seen: null, seen_at: null, read_at: null });
  return one === other || shown(one) === shown(other);
}

function isUnread({ read, muted }) {
  return !read && !muted;
}

function avatar({ icon_url, sender, priority }) {
  const initial = sender?.name && [...sender.name][0].toUpperCase();
  const kind = initial ? "person" : priority;
  return el(
    "div",
    { class: "avatar", "data-kind": kind, "aria-hidden": "true" },
    initial || icon(priority === "urgent" ? "alert" : "bell"),
    picture(icon_url ?? sender?.avatar_url),
  );
}

function picture(src, className) {
  const onerror = (event) => event.target.remove();
  const attributes = { class: className, alt: "", loading: "lazy", referrerpolicy: "no-referrer" };
  return isWebUrl(src) && el("img", { ...attributes, onerror, src });
}
