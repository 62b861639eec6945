"""Finds, merges and checks the dictionaries that the fake's server keeps."""

import json
import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from notify_client import errors, types

Row = dict[str, Any]


def merge(row: Row, fields: Row, blank: Row, by_key: Collection[str]) -> Row:
    """None gives a field its blank value. In the fields of `by_key`, it removes a key."""
    for name, value in fields.items():
        if name in by_key and value is not None:
            merged = blank[name] | row[name] | value
            value = {k: each for k, each in merged.items() if each is not None or k in blank[name]}
        row[name] = blank[name] if value is None else value
    return row


def tenant_in(body: Row) -> str | None:
    return None if body.get("tenant") is None else str(body["tenant"])


def is_payload_only(body: Row) -> bool:
    has_text = any(body.get(name) for name in ("content", "template", "workflow"))
    return not has_text and body.get("payload") is not None and body.get("channels") == ["webhook"]


def find(rows: dict[str, Row], id: str, error: type[errors.NotFound] = errors.NotFound) -> Row:
    if id not in rows:
        raise error("Not found.")
    return rows[id]


def page(rows: Iterable[Row], query: dict[str, str]) -> Row:
    """One page of everything. A filter works where it is a field of the items."""
    query.pop("page_size", None)
    items = list(rows)[::-1]
    for name, wanted in query.items():
        if any(name not in item for item in items):
            raise NotImplementedError(f"The fake cannot filter by {name}.")
        items = [item for item in items if wanted in (item[name], json.dumps(item[name]))]
    return {"items": items, "next_page_token": None}


def check_send(body: Row, known: Collection[str], audience: str) -> None:
    check_fields(body, known)
    if isinstance(content := body.get("content"), dict):
        check_fields(content, types.Content.__annotations__, "content.")
    if body.get(audience) in (None, "", []):
        raise invalid(audience, "This field is required.")
    if body.get("tenant") == "":
        raise invalid("tenant", "Cannot be empty.")
    targets = body.get("to")
    for index, target in enumerate(targets if isinstance(targets, list) else [targets]):
        if isinstance(target, dict):
            check_person(target, f"to.{index}.")
    given = [name for name in ("content", "template", "workflow") if body.get(name)]
    if len(given) != 1 and not is_payload_only(body):
        raise invalid((given or ["content"])[-1], "Give one of content, template and workflow.")


def check_person(fields: Row, within: str = "") -> None:
    email = fields.get("email")
    if email and not re.fullmatch(r".+@[^@\s]+", str(email).strip()):
        raise invalid(within + "email", "Must be an email address.")
    check_quiet_hours(fields.get("preferences"), within + "preferences.")


def check_quiet_hours(preferences: Any, within: str = "") -> None:
    """Those for everything, and those of each type."""
    if not isinstance(preferences, dict):
        return
    if isinstance(hours := preferences.get("quiet_hours"), dict):
        for name in ("start", "end"):
            if not re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d", str(hours.get(name))):
                raise invalid(f"{within}quiet_hours.{name}", "Must be a time, such as 22:00.")
    for code, choice in (preferences.get("types") or {}).items():
        check_quiet_hours(choice, f"{within}types.{code}.")


def check_fields(body: Row, known: Collection[str], within: str = "") -> None:
    for name in body:
        if name not in known:
            raise invalid(within + name, "Unknown field.")


def invalid(name: str, problem: str) -> errors.Invalid:
    return errors.Invalid(f"{name}: {problem}", {name: [problem]})


def time_in(seconds: int = 0) -> str:
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")
