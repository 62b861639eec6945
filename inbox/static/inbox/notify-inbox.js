// <notify-inbox token="…">: a bell with a live badge, which opens a recipient's inbox. It draws a store.

import { el, icon, isWebUrl, shortCount } from "./dom.js";
import { Panel } from "./panel.js";
import { place } from "./placement.js";
import { InboxStore } from "./store/index.js";
import { loadStrings, stringsFor } from "./strings.js";
import { styleSheets } from "./styles/index.js";

// In a constant, since a bundler takes `new URL("…", import.meta.url)` for a file to pack.
const SCRIPT_URL = import.meta.url;

// A server that renders pages imports this module too.
const ElementBase = globalThis.HTMLElement ?? /** @type {typeof HTMLElement} */ (class {});

export class NotifyInbox extends ElementBase {
  static observedAttributes = ["token", "server", "lang", "inline", "badge", "placement"];

  #badge = el("span", { class: "badge", part: "badge", hidden: true });
  #bell = el(
    "button",
    { class: "bell", part: "bell", "aria-haspopup": "dialog", "aria-controls": "panel" },
    el("slot", { name: "icon" }, icon("bell")),
    this.#badge,
  );
  #spoken = el("div", { class: "spoken", role: "status" });
  #root = el("div", { class: "root" }, this.#bell, this.#spoken);
  #ownStore = null;
  #givenStore = null;
  /** The store that is being followed, and the controller that ends that. */
  #following = null;
  #panel = null;
  /** The store and the person that the panel was made for. */
  #panelFor = [];
  #overrides = null;
  #strings = stringsFor("en");
  #stringsFor = [];
  #isOpen = false;
  #updateQueued = false;

  constructor() {
    super();
    const shadow = this.attachShadow({ mode: "open" });
    shadow.adoptedStyleSheets = styleSheets();
    shadow.append(this.#root);
    this.#bell.addEventListener("click", () => (this.#isOpen ? this.close() : this.open()));
    this.#root.addEventListener("keydown", (event) => {
      const clearsSearch = event.target.type === "search" && event.target.value;
      if (event.key === "Escape" && !event.isComposing && !clearsSearch) this.close();
    });
    // A property that a page set before this script ran would hide the setter.
    for (const name of ["store", "strings"].filter((each) => Object.hasOwn(this, each))) {
      const value = this[name];
      delete this[name];
      this[name] = value;
    }
  }

  /**
   * The store that is drawn. A page that sets one starts it and gives it its tokens. Otherwise the
   * element runs its own, from `token` and `server`.
   * @type {InboxStore}
   */
  get store() {
    return this.#givenStore ?? (this.#ownStore ??= new InboxStore(this.#options));
  }

  /** @param {InboxStore | null | undefined} store */
  set store(store) {
    this.#givenStore = store === this.#ownStore ? null : store;
    this.#queueUpdate();
  }

  /**
   * Texts that replace those of the language.
   * @type {import("./strings.js").StringOverrides | null | undefined}
   */
  get strings() {
    return this.#overrides;
  }

  set strings(overrides) {
    if (overrides !== this.#overrides && isSame(overrides, this.#overrides)) return;
    this.#overrides = overrides;
    this.#stringsFor = [];
    this.#queueUpdate();
  }

  /** @type {number} */
  get unreadCount() {
    return this.store.getSnapshot().unread.count;
  }

  open() {
    this.#show(true);
    this.#panel?.element.focus();
  }

  close() {
    if (this.shadowRoot.activeElement) this.#bell.focus();
    this.#show(false);
  }

  connectedCallback() {
    this.#queueUpdate();
  }

  attributeChangedCallback() {
    this.#queueUpdate();
  }

  disconnectedCallback() {
    this.#queueUpdate();
  }

  get #language() {
    return this.closest("[lang]")?.getAttribute("lang") || navigator.language;
  }

  get #options() {
    return {
      server: this.getAttribute("server") ?? new URL("../..", SCRIPT_URL).href,
      token: this.getAttribute("token"),
      locale: this.#language,
    };
  }

  /** Attributes and properties that are set together cause one update. */
  #queueUpdate() {
    if (this.#updateQueued) return;
    this.#updateQueued = true;
    queueMicrotask(() => {
      this.#updateQueued = false;
      this.#update();
    });
  }

  #update() {
    const store = this.isConnected ? this.store : null;
    if (this.#following?.store !== store) {
      this.#following?.controller.abort();
      this.#following = null;
    }
    if (store) {
      if (store === this.#ownStore) store.configure(this.#options);
      this.#following ??= { store, controller: this.#follow(store) };
      this.#translate();
      this.#draw();
    }
    this.#show(this.#isOpen);
  }

  #follow(store) {
    const controller = new AbortController();
    const { signal } = controller;
    const endings = [
      store.subscribe(() => this.#draw()),
      store.on("message", (message) => {
        this.#spoken.textContent = this.#strings.arrived(message.title);
        this.#emit("message", { message });
      }),
      store.on("unread", (counts) => {
        this.#emit("unread", counts);
        queueMicrotask(() => this.#markSeen());
      }),
      store.on("token-expired", () => this.#emit("token-expired")),
      store.on("error", (error) => this.#panel?.warn(error)),
    ];
    if (store === this.#ownStore) endings.push(store.start());
    signal.addEventListener("abort", () => endings.forEach((end) => end()));

    const closeOutside = (event) => event.composedPath().includes(this) || this.#show(false);
    document.addEventListener("pointerdown", closeOutside, { signal });
    document.addEventListener("focusin", closeOutside, { signal });
    for (const name of ["scroll", "resize"]) addEventListener(name, () => this.#place(), { signal, capture: true });
    return controller;
  }

  /** Shows English, or the language if it is at hand, until the language has loaded. */
  async #translate() {
    /** @type {Parameters<typeof loadStrings>} */
    const wanted = [this.#language, this.#overrides ?? undefined];
    if (wanted[0] === this.#stringsFor[0]) return;
    this.#stringsFor = wanted;
    this.#strings = stringsFor(...wanted);
    const strings = await loadStrings(...wanted);
    if (wanted !== this.#stringsFor) return;
    this.#strings = strings;
    this.#draw();
  }

  #draw() {
    const store = this.#following?.store;
    if (!store) return;
    const { identity, connection, unread, unseen, brand } = store.getSnapshot();
    const strings = this.#strings;
    const isSignedIn = store !== this.#ownStore || Boolean(this.getAttribute("token"));
    const owner = [store, identity, isSignedIn];
    if (owner.some((part, index) => part !== this.#panelFor[index])) {
      this.#panelFor = owner;
      this.#replacePanel(isSignedIn ? store : null);
    }
    Object.assign(this.#root, { lang: strings.locale, dir: strings.dir });
    for (const [name, key] of [["--brand-accent", "accent"], ["--brand-on-accent", "on_accent"]]) {
      this.#root.style.setProperty(name, brand ? `light-dark(${brand.light[key]}, ${brand.dark[key]})` : "");
    }

    const countsUnseen = this.getAttribute("badge") === "unseen";
    const count = countsUnseen ? unseen : unread.count;
    const label = countsUnseen && count ? strings.bellUnseen(count) : strings.bell(count);
    const isOffline = isSignedIn && connection === "offline";
    this.#badge.textContent = shortCount(count);
    this.#badge.hidden = !count;
    this.#bell.ariaLabel = isOffline ? strings.bellOffline(label) : label;
    this.#bell.title = isOffline ? strings.offline : "";
    this.#bell.toggleAttribute("data-offline", isOffline);
    this.#panel?.draw();
  }

  /** Nothing of one person's or tenant's panel, not even a search, is left for the next. */
  #replacePanel(store) {
    const hadFocus = this.#panel?.element.matches(":focus-within");
    if (this.#panel) this.#panel.shown = false;
    this.#panel?.element.remove();
    this.#spoken.textContent = "";
    this.#panel = null;
    if (!store) return;
    this.#panel = new Panel(store, {
      strings: () => this.#strings,
      close: () => this.close(),
      act: (message, action) => this.#act(message, action),
      emit: (name, detail) => this.#emit(name, detail),
      say: (text) => (this.#spoken.textContent = text),
    });
    this.#bell.after(this.#panel.element);
    this.#show(this.#isOpen);
    if (hadFocus) this.#panel.element.focus();
  }

  #show(open) {
    const inline = this.hasAttribute("inline");
    this.#isOpen = open;
    this.#bell.setAttribute("aria-expanded", open);
    if (!this.#panel) return;
    this.#panel.element.role = inline ? "region" : "dialog";
    this.#panel.shown = this.isConnected && (open || inline);
    this.#place();
    this.#markSeen();
  }

  #place() {
    if (this.#panel) place(this, this.#bell, this.#panel.element);
  }

  #markSeen() {
    const store = this.#following?.store;
    if (!store || !this.#panel?.element.checkVisibility()) return;
    const { unseen, connection } = store.getSnapshot();
    if (unseen && ["live", "polling"].includes(connection)) store.markSeen();
  }

  #act(message, action) {
    const unhandled = this.#emit("action", { message, action });
    if (unhandled && action.type === "url" && isWebUrl(action.param)) {
      window.open(action.param, "_blank", "noopener");
    }
  }

  #emit(name, detail) {
    const options = { detail, bubbles: true, composed: true, cancelable: true };
    return this.dispatchEvent(new CustomEvent(`notify-${name}`, options));
  }
}

/** Deep equality, since a framework passes a new object of the same strings on each render. */
function isSame(one, other) {
  if (!one || !other || typeof one !== "object" || typeof other !== "object") return one === other;
  return Object.keys({ ...one, ...other }).every((key) => isSame(one[key], other[key]));
}

if (globalThis.customElements && !customElements.get("notify-inbox")) customElements.define("notify-inbox", NotifyInbox);
