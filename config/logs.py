"""Log lines: JSON for machines, plain text on a terminal."""

import json
import logging
import re
from datetime import UTC, datetime
from typing import Any

from core.api.middleware import request_id

# Fields that a log call may add with `extra`.
CONTEXT_FIELDS = ("app", "account", "notification_id", "entry_id")

# Our own log calls name rows by id. This catches what a library's exception quotes.
PRIVATE_TEXT = re.compile(
    r"""
      (?<=://) [^/\s@]{1,256} (?=@)                 # A login in a URL.
    | (?<![\w.+-]) [\w.+-]{1,64} (?=@[\w-]+\.\w)    # The local part of an email address.
    | (?<=\+\d\d) \d{4,11} (?=\d\d\b)               # The middle of a phone number.
    | (?<=\bnk_) [\w-]{8,}                          # An API key.
    | (?<=/hooks/) [\w-]{20,}                       # The secret in an account's hook URL.
    | (?<=\beyJ) [\w-]+ \.[\w-]+ \.[\w-]+           # A recipient token.
    | (?<=DETAIL:\ ) .+                             # The row that PostgreSQL refused.
    | (?<=input_value=) .+ (?=,\ input_type)        # The value that pydantic refused.
    """,
    re.VERBOSE,
)


def mask(text: str) -> str:
    return PRIVATE_TEXT.sub("***", text)


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        context = "".join(f" {name}={value}" for name, value in _context(record).items())
        return super().formatMessage(record) + context

    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": mask(record.getMessage()),
            **_context(record),
        }
        if record.exc_info:
            line["exception"] = mask(self.formatException(record.exc_info))
        return json.dumps(line, default=str)


def _context(record: logging.LogRecord) -> dict[str, Any]:
    found = {name: getattr(record, name, None) for name in CONTEXT_FIELDS}
    found["request_id"] = request_id.get()
    return {name: value for name, value in found.items() if value}
