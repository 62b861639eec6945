from notify.events.admin import events, rules, sources, subscriptions

__all__ = ["events", "rules", "sources", "subscriptions"]
