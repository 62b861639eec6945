"""Reads other people's JSON, in which any field may be missing, null or of another type."""

from typing import Any


def value_at(document: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    for name in path.split("."):
        if not isinstance(document, dict):
            return None
        document = document.get(name)
    return document


def text_at(document: Any, *paths: str) -> str:
    """The first string or whole number at one of these paths, as text."""
    for path in paths:
        value = value_at(document, path)
        if type(value) in (str, int) and value != "":
            return str(value)
    return ""
