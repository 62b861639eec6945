"""Ids in paths. An app's id may hold `/`, which must not be read as a separator."""

import re
from urllib.parse import quote, unquote, unquote_to_bytes

MAX_BIGINT = 2**63 - 1

_KEPT_ESCAPES = re.compile(rb"%(2[fF]|25)")


def path_info(raw_path: bytes) -> str:
    """WSGI's `PATH_INFO`, except that an encoded `/` or `%` stays encoded until it is matched."""
    return unquote_to_bytes(_KEPT_ESCAPES.sub(rb"%25\1", raw_path)).decode("latin-1")


class TextConverter:
    """`<text:name>`: a code, or an app's own id."""

    regex = r"[^/\x00]+"

    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: str) -> str:
        return quote(value, safe="")


class IdConverter:
    """`<id:name>`: one of our ids. Ids are opaque, so any other text is just an id not in use."""

    regex = "[^/]+"

    def to_python(self, value: str) -> int:
        return row_id(value)

    def to_url(self, value: int) -> str:
        return str(value)


def row_id(text: str) -> int:
    """The key behind one of our ids, or 0, which no row has."""
    return int(text) if re.fullmatch(r"[0-9]{1,19}", text) and int(text) <= MAX_BIGINT else 0
