"""What the uploader can say about a file, beyond its bytes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    RECIPIENTS = "recipients"
    SUPPRESSIONS = "suppressions"


@dataclass(frozen=True)
class ReadOptions:
    kind: Kind = Kind.RECIPIENTS
    country: str | None = None
    columns: Mapping[str, str | None] = field(default_factory=dict)
    encoding: str | None = None
    sheet: str | None = None
