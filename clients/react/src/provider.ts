// The provider: owns one store, and so one stream, for every hook and <Inbox> below it.

import { InboxStore, type InboxError, type InboxOptions, type Message } from "@notify/inbox";
import { createContext, createElement, useContext, useEffect, useState } from "react";
import type { ReactElement, ReactNode } from "react";

import { useBeforePaint, useLatest } from "./effects.js";

interface CommonProps {
  /** Notify's address. */
  server: string;
  /** Holds the inbox to one tenant. A change starts afresh, with a new call of `getToken`. */
  tenant?: string;
  /** The language of `<Inbox>` and of the sections' titles. By default the page's, else the browser's. */
  locale?: string;
  /** A message arrived, and is not muted. */
  onMessage?: (message: Message) => void;
  /** A change could not be saved, and was rolled back. */
  onError?: (error: InboxError) => void;
  /** The token was refused. Repeats, with backoff, until one works. */
  onTokenExpired?: () => void;
  children?: ReactNode;
}

interface FetchedToken {
  /** Asks your server for a recipient token: at the start, and whenever a new one is needed. */
  getToken: NonNullable<InboxOptions["getToken"]>;
  /** Who is signed in, or null. It is never sent: a change drops the last person's inbox. */
  recipient: string | number | null;
  token?: never;
}

interface GivenToken {
  /** A recipient token that you renew yourself, or null while nobody is signed in. */
  token: string | null;
  getToken?: never;
  recipient?: never;
}

export type NotifyProviderProps = CommonProps & (FetchedToken | GivenToken);

const StoreContext = createContext<InboxStore | null>(null);
export const LocaleContext = createContext<string | undefined>(undefined);

export function NotifyProvider(props: NotifyProviderProps): ReactElement {
  const { server, tenant, locale, recipient, token = null, children } = props;
  if (props.getToken && recipient === undefined) {
    throw new TypeError("<NotifyProvider getToken> needs `recipient`: the id of who is signed in, or null.");
  }
  const getToken = recipient === null ? undefined : props.getToken;
  const latest = useLatest(props);

  // Replaced while rendering, so that no child ever pairs a new person with the last one's messages.
  const owner = JSON.stringify([server, tenant, recipient]);
  const create = () => ({ owner, store: new InboxStore({ server, tenant, token, getToken }) });
  const [held, setHeld] = useState(create);
  if (held.owner !== owner) setHeld(create());
  const { store } = held;

  useBeforePaint(() => {
    store.configure({ token, getToken, locale: locale ?? (document.documentElement.lang || navigator.language) });
  });

  useEffect(() => {
    const endings = [
      store.on("message", (message) => latest.current.onMessage?.(message)),
      store.on("error", (error) => latest.current.onError?.(error)),
      store.on("token-expired", () => latest.current.onTokenExpired?.()),
      store.start(),
    ];
    return () => endings.forEach((end) => end());
  }, [store, latest]);

  return createElement(StoreContext.Provider, { value: store }, createElement(LocaleContext.Provider, { value: locale }, children));
}

export function useStore(caller: string): InboxStore {
  const store = useContext(StoreContext);
  if (!store) throw new Error(`${caller} needs a <NotifyProvider> above it.`);
  return store;
}
