// <Inbox>: the web component, on the provider's store.

import "@notify/inbox/element";

import type { Message } from "@notify/inbox";
import type { NotifyInbox } from "@notify/inbox/element";
import { createElement, forwardRef, useContext, useImperativeHandle, useRef } from "react";
import type { HTMLAttributes } from "react";

import { useBeforePaint, useLatest } from "./effects.js";
import { LocaleContext, useStore } from "./provider.js";

export interface InboxProps extends HTMLAttributes<HTMLElement> {
  theme?: "light" | "dark";
  /** `start` lines the panel up with the bell's leading edge. */
  placement?: "start" | "end";
  /** No bell: the panel is part of the page. */
  inline?: boolean;
  /** What the badge counts. `unseen` clears when the panel opens. */
  badge?: "unread" | "unseen";
  /** Replaces any of the component's texts. */
  strings?: NotifyInbox["strings"];
  /** A message's action or a card's button is chosen. `event.preventDefault()` keeps a URL from opening. */
  onAction?: (detail: { message: Message; action: NonNullable<Message["action"]> }, event: Event) => void;
  /** A tab is chosen. */
  onSection?: (detail: { section: string | null; source?: string }, event: Event) => void;
}

/** The bell and its panel. The ref is the element, which has `open()` and `close()`. */
export const Inbox = forwardRef<NotifyInbox, InboxProps>(function Inbox(props, ref) {
  const locale = useContext(LocaleContext);
  const { lang = locale, className, inline, strings, onAction, onSection, ...attributes } = props;
  const store = useStore("<Inbox>");
  const element = useRef<NotifyInbox>(null);
  const handlers = useLatest({ "notify-action": onAction, "notify-section": onSection });

  // React 18 gives a custom element only attributes, and React 19 sets no properties when it
  // hydrates. So properties and listeners are set here.
  useBeforePaint(() => {
    if (element.current) element.current.store = store;
  }, [store]);
  useBeforePaint(() => {
    if (element.current) element.current.strings = strings ?? {};
  }, [strings]);
  useBeforePaint(() => {
    const listening = new AbortController();
    for (const name of ["notify-action", "notify-section"] as const) {
      const listener = (event: Event) => handlers.current[name]?.((event as CustomEvent).detail, event);
      element.current?.addEventListener(name, listener, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [handlers]);
  useImperativeHandle(ref, () => element.current as NotifyInbox, []);

  // React 18 would write `className`, and `inline="false"`, as they stand.
  const translated = { class: className, inline: inline ? "" : undefined };
  return createElement("notify-inbox", { ...attributes, ...translated, lang, ref: element });
});
