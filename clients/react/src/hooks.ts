// Hooks: views of the provider's store, through useSyncExternalStore.

import { InboxStore, type Filter, type InboxSnapshot } from "@notify/inbox";
import { useMemo, useSyncExternalStore } from "react";

import { useStore } from "./provider.js";

// A store that never starts gives what a server renders. Hydration has to see the same, even in a
// Suspense boundary that hydrates after the real store has loaded.
const unstarted = new InboxStore({ server: "https://notify.invalid" });

/** One number of the store's state. The component renders again only when that number changes. */
function useCount(caller: string, pick: (state: InboxSnapshot) => number): number {
  const store = useStore(caller);
  return useSyncExternalStore(store.subscribe, () => pick(store.getSnapshot()), () => 0);
}

/** The number of unread messages, in all or in one section. */
export function useUnreadCount({ section }: { section?: string } = {}): number {
  return useCount("useUnreadCount", ({ unread }) => (section ? (unread.sections[section] ?? 0) : unread.count));
}

/** The number of messages that came since the list was last shown. `markSeen` clears it. */
export function useUnseenCount(): number {
  return useCount("useUnseenCount", ({ unseen }) => unseen);
}

/** A live list of messages. Each call has its own filter and pages; a change shows in all at once. */
export function useMessages({ pageSize, ...filter }: Filter & { pageSize?: number } = {}) {
  const store = useStore("useMessages");
  // Compared by value, since callers write the filter inline.
  const filterJson = JSON.stringify(filter, Object.keys(filter).sort());
  const { feed, unloaded, actions } = useMemo(() => {
    const feed = store.feed(JSON.parse(filterJson), { pageSize });
    const actions = {
      loadMore: () => feed.loadMore(),
      retry: () => feed.retry(),
      refresh: () => feed.refresh(),
      markAllRead: feed.markAllRead.bind(feed),
      markRead: store.markRead.bind(store),
      markUnread: store.markUnread.bind(store),
      markSeen: () => store.markSeen(),
      archive: store.archive.bind(store),
      unarchive: store.unarchive.bind(store),
      snooze: store.snooze.bind(store),
      unsnooze: store.unsnooze.bind(store),
      remove: store.delete.bind(store),
    };
    return { feed, unloaded: feed.getSnapshot(), actions };
  }, [store, filterJson, pageSize]);
  const { messages, status, hasMore, error } = useSyncExternalStore(feed.subscribe, feed.getSnapshot, () => unloaded);
  return { messages, status, hasMore, error, ...actions };
}

/** The person's preferences. `update` takes the body of `PUT /preferences`. */
export function usePreferences() {
  const { preferences } = useStore("usePreferences");
  const state = useSyncExternalStore(preferences.subscribe, preferences.getSnapshot, unstarted.preferences.getSnapshot);
  const actions = useMemo(
    () => ({ update: preferences.update.bind(preferences), refresh: () => preferences.refresh() }),
    [preferences],
  );
  return { ...state, ...actions };
}

/** The rest of the store's state, such as `connection`, `sections` and `undo`, and the store itself. */
export function useInbox(): InboxSnapshot & { store: InboxStore } {
  const store = useStore("useInbox");
  return { ...useSyncExternalStore(store.subscribe, store.getSnapshot, unstarted.getSnapshot), store };
}
