"""Runs the named statements of a `.sql` file on Django's connection."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson
from django.db import connection, transaction
from django.db.backends.postgresql.base import ServerBindingCursor
from psycopg.types.json import set_json_loads

SEARCH_SECONDS = 10  # For a list whose filters no index serves.

# Unlike `json.loads`, it never returns an integer that `as_json` cannot write back.
set_json_loads(orjson.loads)


class Queries:
    """Each statement follows a `-- name: some_name` line and takes `%(named)s` parameters.

    One named `-- name: some_name (prepared)` is bound by the server, so psycopg prepares it where
    the settings allow. Measured, that gains a fifth for one caller of single sends, and 7% for
    eight. It must list the columns that it returns, or a migration that adds one would break it.

    Django leaves `jsonb` columns as text in `rows`; select them `::json` to get values.
    """

    def __init__(self, beside: str) -> None:
        text = Path(beside).with_name("queries.sql").read_text(encoding="utf-8")
        _, *pieces = re.split(r"^-- name: (\w+)( \(prepared\))?\n", text, flags=re.MULTILINE)
        self._statements: dict[str, str] = {}
        self._prepared: set[str] = set()
        for name, is_prepared, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            self._statements[name] = re.sub(r"^\s*--.*\n", "", body, flags=re.MULTILINE).strip()
            if is_prepared:
                self._prepared.add(name)

    def __getitem__(self, name: str) -> str:
        return self._statements[name]

    def compose(self, name: str, /, **parts: str) -> None:
        """Fills a statement's `{placeholders}` with SQL that several statements share."""
        self._statements[name] = self[name].format(**parts)

    def rows(self, name: str, /, **params: Any) -> list[tuple[Any, ...]]:
        with self._run(name, params) as cursor:
            rows: list[tuple[Any, ...]] = cursor.fetchall()
            return rows

    def column(self, name: str, /, **params: Any) -> list[Any]:
        return [row[0] for row in self.rows(name, **params)]

    def execute(self, name: str, /, **params: Any) -> int:
        """Returns the number of rows changed."""
        with self._run(name, params) as cursor:
            return int(cursor.rowcount)

    def _run(self, name: str, params: dict[str, Any]) -> Any:
        cursor: Any = connection.cursor()
        if name in self._prepared:
            cursor.cursor = ServerBindingCursor(connection.connection)  # type: ignore[call-arg]
        cursor.execute(self[name], params)
        return cursor


def as_json(value: Any) -> str:
    """A parameter for `json_to_recordset(%(rows)s)`, the cheapest way to pass many rows."""
    return orjson.dumps(value).decode()


def as_array(literals: Iterable[int | str]) -> str:
    """For a parameter such as `%(ids)s::bigint[]`, far faster than the driver. Quotes nothing."""
    return "{" + ",".join(map(str, literals)) + "}"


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
        limit_statements(seconds)
        yield


def limit_statements(seconds: float) -> None:
    """Replaces the default limit for the rest of the caller's transaction."""
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL statement_timeout = %s", [int(seconds * 1000)])
