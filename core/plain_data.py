"""Reads untrusted JSON, and refuses what PostgreSQL or a later step could not hold."""

from typing import Any

import orjson

from core.errors import Invalid

MAX_DEPTH = 32


def read_json(raw: bytes) -> Any:
    try:
        value = orjson.loads(raw)  # Refuses bad UTF-8, lone surrogates, NaN and Infinity.
    except orjson.JSONDecodeError as error:
        raise Invalid.field("body", f"Not valid JSON: {error}.") from None
    if b"\\u0000" in raw or raw.count(b"{") + raw.count(b"[") > MAX_DEPTH:
        check_plain_data(value)
    return value


def check_plain_data(value: Any, path: tuple[Any, ...] = ()) -> None:
    """Refuse NUL characters and deep nesting, naming the place."""
    if isinstance(value, str):
        if "\x00" in value:
            raise _invalid(path, "Must not contain a NUL character.")
    elif isinstance(value, dict | list):
        if len(path) >= MAX_DEPTH:
            raise _invalid(path[:3], f"Nested more than {MAX_DEPTH} levels deep.")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            check_plain_data(key, path)
            check_plain_data(item, (*path, key))


def _invalid(path: tuple[Any, ...], problem: str) -> Invalid:
    return Invalid.field(".".join(map(str, path)) or "body", problem)
