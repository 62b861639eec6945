"""The fake's preferences: a person's choices in a tenant, over those in the app, over defaults."""

from functools import reduce
from typing import Any, get_args

from notify_client import types
from notify_client.memory_rows import Row, check_fields, check_quiet_hours, invalid
from notify_client.memory_topics import Topics

CHANNELS = get_args(types.Channel)
TYPE_FIELDS = ("enabled", "channels", "frequency_limit", "quiet_hours", "muted", "digest")


class Preferences:
    def __init__(self, recipients: dict[str, Row], tenants: dict[str, Row], topics: Topics) -> None:
        self.chosen: dict[tuple[str, str], Row] = {}  # By person and tenant. "" is the whole app.
        self._recipients, self._tenants, self._topics = recipients, tenants, topics

    def read(self, person: str, tenant: str) -> Row:
        held = self._held(person, tenant)
        hours = held.get("quiet_hours")
        zone = (hours or {}).get("timezone") or self._recipients.get(person, {}).get("timezone")
        return {
            "timezone": zone or "UTC",
            "quiet_hours": hours if hours and hours["start"] != hours["end"] else None,
            "types": held.get("types", {}),
            "available": {
                "types": [],
                "topics": self._offered_topics(person, tenant),
                "broadcasts": held.get("broadcasts", True),
            },
            "tenant": tenant or None,
        }

    def change(self, person: str, tenant: str, change: Row) -> Row:
        check_fields(change, types.PreferenceFields.__annotations__)
        for code, choice in (change.get("types") or {}).items():
            check_fields(choice or {}, TYPE_FIELDS, f"types.{code}.")
        check_quiet_hours(change)
        offered = {topic["code"] for topic in self._offered_topics(person, tenant)}
        if unknown := change.get("topics", {}).keys() - offered:
            raise invalid(f"topics.{min(unknown)}", "No such public topic.")
        if "quiet_hours" in change and change["quiet_hours"] is None:
            change = change | {"quiet_hours": {"start": "00:00", "end": "00:00"}}
        for code, is_wanted in change.get("topics", {}).items():
            if not tenant:
                self._topics.choose(person, code, is_wanted)
            elif is_wanted:  # The whole app shares the list, so a no in a tenant takes nobody off.
                self._topics.members[code][person] = None
        own = _laid_over(self.chosen.get((person, tenant), {}), change)
        self.chosen[person, tenant] = own
        for choice in own.pop("channels", ()):
            held = self._held(person, tenant).get("types", {}).get(choice["type"], {})
            others = set(held.get("channels", CHANNELS)) - {choice["channel"]}
            allowed = others | ({choice["channel"]} if choice["enabled"] else set())
            stored = own.setdefault("types", {}).setdefault(choice["type"], {})
            stored["channels"] = [channel for channel in CHANNELS if channel in allowed]
        return self.read(person, tenant)

    def is_muted(self, person: str, tenant: str, type: str) -> bool:
        chosen = self._held(person, tenant).get("types", {})
        return bool((chosen.get("*", {}) | chosen.get(type, {})).get("muted"))

    def _held(self, person: str, tenant: str) -> Row:
        layers = [
            self._tenants.get(tenant, {}).get("default_preferences", {}),
            self._recipients.get(person, {}).get("preferences", {}),
            self.chosen.get((person, ""), {}),
            self.chosen.get((person, tenant), {}),
        ]
        return reduce(_laid_over, layers, {})

    def _offered_topics(self, person: str, tenant: str) -> list[Row]:
        in_tenant = self.chosen.get((person, tenant), {}).get("topics", {}) if tenant else {}
        chosen = self._topics.choices.get(person, {}) | in_tenant
        joined = {code for code in self._topics.lists_of(person) if chosen.get(code, True)}
        return [
            {"code": code, "name": topic["name"] or code, "subscribed": code in joined}
            for code, topic in sorted(self._topics.rows.items())
            if code in chosen or (topic["public"] and person in self._recipients)
        ]


def _laid_over(lower: Row, upper: Row) -> Row:
    """Merges by key, and None clears. Quiet hours and a digest are replaced whole."""
    merged: dict[str, Any] = dict(lower)
    for name, value in upper.items():
        is_merged = isinstance(value, dict) and name not in ("quiet_hours", "digest")
        merged[name] = _laid_over(lower.get(name, {}), value) if is_merged else value
    return {name: value for name, value in merged.items() if value not in (None, {})}
