"""Runs the named statements of a `.sql` file on Django's connection."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import orjson
from django.db import connection, transaction
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


class Queries:
    """Each statement follows a `-- name: some_name` line and takes `%(named)s` parameters.

    Django leaves `jsonb` columns as text on this path; select them `::json` to get values.
    """

    def __init__(self, beside: str, filename: str = "queries.sql") -> None:
        text = Path(beside).with_name(filename).read_text(encoding="utf-8")
        _, *pieces = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
        self._statements = {
            name: re.sub(r"^\s*--.*\n", "", body, flags=re.MULTILINE).strip()
            for name, body in zip(pieces[::2], pieces[1::2], strict=True)
        }

    def __getitem__(self, name: str) -> str:
        return self._statements[name]

    def rows(self, name: str, /, **params: Any) -> list[tuple[Any, ...]]:
        with connection.cursor() as cursor:
            cursor.execute(self[name], params)
            return cursor.fetchall()

    def objects(self, model: type[Row], name: str, /, **params: Any) -> list[Row]:
        return list(model._base_manager.raw(self[name], params))

    def column(self, name: str, /, **params: Any) -> list[Any]:
        return [row[0] for row in self.rows(name, **params)]

    def execute(self, name: str, /, **params: Any) -> int:
        """Returns the number of rows changed."""
        with connection.cursor() as cursor:
            cursor.execute(self[name], params)
            return int(cursor.rowcount)


def as_json(value: Any) -> str:
    """A parameter for `json_to_recordset(%(rows)s)`, the cheapest way to pass many rows."""
    return orjson.dumps(value).decode()


def as_array(ids: Iterable[int]) -> str:
    """A parameter for `%(ids)s::bigint[]`. The driver's own way with a list is far slower."""
    return "{" + ",".join(map(str, ids)) + "}"


def database_now() -> datetime:
    """The only clock that due times are compared with."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement_timestamp()")
        now: datetime = cursor.fetchone()[0]
        return now


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """A transaction in which no statement may run longer than this."""
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL statement_timeout = %s", [int(seconds * 1000)])
        yield
