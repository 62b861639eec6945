"""What a picker can offer. The packages above this one register their kinds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import attrgetter, or_
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

MAX_OPTIONS = 20


class Option(NamedTuple):
    value: str
    label: str
    hint: str = ""


@dataclass(frozen=True)
class Source:
    """Rows of a table. `value`, `label` and `hint` name its columns."""

    rows: Callable[[int], QuerySet[Any]]
    value: str = "code"
    label: str = "name"
    hint: str = ""
    # Columns that may hold the text, or a function of the rows, the text and the limit.
    search: Sequence[str] | Callable[[QuerySet[Any], str, int], list[Any]] = ("code", "name")

    def find(self, app_id: int, text: str, limit: int) -> list[Option]:
        rows = self._rows(app_id)
        if callable(self.search):
            return self._options(self.search(rows, text, limit))
        if not text:
            return self._options(rows[:limit])
        found = rows.filter(reduce(or_, (Q((f"{name}__icontains", text)) for name in self.search)))
        # The exact value comes first, however many others hold it.
        options = [*self.named(app_id, [text]), *self._options(found[:limit])]
        return list(dict.fromkeys(options))[:limit]

    def named(self, app_id: int, values: Sequence[str]) -> list[Option]:
        if self.value == "id":
            values = [value for value in values if value.isdecimal() and len(value) < 19]
        return self._options(self._rows(app_id).filter(**{f"{self.value}__in": values}))

    @property
    def _columns(self) -> tuple[str, str, str]:
        return self.value, self.label, self.hint or self.value

    def _rows(self, app_id: int) -> QuerySet[Any]:
        return self.rows(app_id).only(*self._columns)

    def _options(self, rows: Iterable[Any]) -> list[Option]:
        options = []
        for value, label, hint in map(attrgetter(*self._columns), rows):
            label = str(label or hint or value)
            options.append(Option(str(value), label, "" if str(hint) == label else str(hint)))
        return options


@dataclass(frozen=True)
class Listed:
    """A short list that is no table: it gives each value with its label."""

    choices: Callable[[int], Iterable[tuple[str, Any]]]

    def find(self, app_id: int, text: str, limit: int) -> list[Option]:
        wanted = text.casefold()
        return [o for o in self._all(app_id) if wanted in f"{o.value} {o.label}".casefold()][:limit]

    def named(self, app_id: int, values: Sequence[str]) -> list[Option]:
        return [option for option in self._all(app_id) if option.value in values]

    def _all(self, app_id: int) -> list[Option]:
        return [Option(value, str(label)) for value, label in self.choices(app_id)]


SOURCES: dict[str, Source | Listed] = {}


def register(kind: str, source: Source | Listed) -> None:
    SOURCES[kind] = source


def labels(kind: str, app_id: int, values: Iterable[Any]) -> dict[str, str]:
    """By value. One that the app does not have is left out."""
    wanted = [str(value) for value in values]
    return {option.value: option.label for option in SOURCES[kind].named(app_id, wanted)}
