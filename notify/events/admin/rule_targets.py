"""Whom a rule sends to, as the form's choices and as the API's `to`, `topic` and `audience`."""

from ast import literal_eval
from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext_lazy as _

from notify.broadcasts.requests import AudienceScope

WHO = [
    ("to", _("People whom the event names")),
    ("people", _("People whom I pick")),
    ("topics", _("Subscribers of topics that I pick")),
    ("topic", _("Subscribers of a topic that the event names")),
    ("segment", _("A segment")),
    ("filter", _("Those who match a filter")),
    ("everyone", _("Everyone who is active")),
    ("audience", _("An audience that the event gives")),
    ("kept", _("The audience that was set through the API")),
]
_SCOPES = {
    "segment": AudienceScope.SEGMENT,
    "filter": AudienceScope.FILTER,
    "everyone": AudienceScope.ALL_ACTIVE_USERS,
}


def fixed_texts(expression: str) -> list[str]:
    """The texts of an expression that is only a text or a list of them."""
    if not expression.startswith(("'", '"', "[")) or "\\" in expression:
        return []
    try:
        value = literal_eval(expression)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return []
    texts = value if isinstance(value, list) else [value]
    return texts if all(isinstance(each, str) and each for each in texts) else []


def target_fields(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The form's initial values."""
    if "topic" in stored:
        topics = fixed_texts(stored["topic"])
        return {"who": "topics" if topics else "topic", "topics": topics}
    audience = stored.get("audience")
    if audience is None:
        people = fixed_texts(stored.get("to", ""))
        return {"who": "people" if people else "to", "people": people}
    if isinstance(audience, str):
        return {"who": "audience"}
    who = next((name for name, scope in _SCOPES.items() if scope == audience["scope"]), "kept")
    return {
        "who": "filter" if who == "everyone" and audience.get("filter") else who,
        "segment": audience.get("segment"),
        "filter": audience.get("filter"),
        "exclude": [str(each) for each in audience.get("exclude", [])],
    }


def target_of(fields: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """The fixed `audience` that the form's fields stand for, if they stand for one."""
    who = fields.get("who")
    if who == "kept":
        return {"audience": stored["audience"]}
    if who not in _SCOPES:
        return {}
    parts = {name: fields[name] for name in ("segment", "filter", "exclude") if fields.get(name)}
    return {"audience": {"scope": str(_SCOPES[who]), **parts}}
