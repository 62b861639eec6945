"use client";

export { useInbox, useMessages, usePreferences, useUnreadCount, useUnseenCount } from "./hooks.js";
export { Inbox, type InboxProps } from "./inbox.js";
export { NotifyProvider, type NotifyProviderProps } from "./provider.js";
export type { Filter, InboxError, Message, Preferences, PreferencesChange } from "@notify/inbox";
