// <notify-mail-preview>: a mail at the width of a computer or a phone, scaled to the room it has.

import { el } from "../core/dom.js";
import { gettext } from "../core/texts.js";
import { adopt, press, segments } from "./shared.js";

const WIDTHS = { desktop: 680, phone: 375 };

class MailPreview extends HTMLElement {
  #html = "";
  #width = "desktop";
  #sheet = el("div");
  // The frame is tall and this scrolls, so that her place is kept when the mail is drawn again.
  #window = el("div", { class: "e-window", tabindex: 0, role: "group", "aria-label": gettext("The email") }, this.#sheet);
  #widths = segments(gettext("Width"), [["desktop", gettext("Desktop")], ["phone", gettext("Phone")]], (width) => {
    this.#width = width;
    this.#fit();
  });

  get html() {
    return this.#html;
  }

  set html(html) {
    if (html === this.#html) return;
    this.#html = html;
    // A new frame, since Chromium leaves one blank that gets its document while it is hidden.
    // With no permissions, it runs no script and has no origin.
    const frame = el("iframe", { sandbox: "", referrerpolicy: "no-referrer", title: gettext("Preview"), srcdoc: html });
    this.#sheet.replaceChildren(frame);
  }

  connectedCallback() {
    if (this.#window.parentElement) return;
    adopt(this, "html");
    this.append(this.#widths, this.#window);
    new ResizeObserver(() => this.#fit()).observe(this.#window);
    this.#fit();
  }

  #fit() {
    press(this.#widths, this.#width);
    const width = WIDTHS[this.#width];
    this.#sheet.style.setProperty("--width", `${width}px`);
    this.#sheet.style.setProperty("--scale", Math.min(1, (this.#window.clientWidth || width) / width));
  }
}

customElements.define("notify-mail-preview", MailPreview);
