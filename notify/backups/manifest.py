"""A backup is a ZIP file: this manifest, and each table in PostgreSQL's COPY text format.

Not `pg_dump`, which must be installed, must match the server's version, and leaves its settings on
a pooler's connections. The migrations make the schema, so only the rows need keeping.
"""

from datetime import datetime
from typing import Literal

from psycopg import sql
from pydantic import BaseModel

MANIFEST = "manifest.json"


class BackupError(Exception):
    """The message tells the operator what is wrong, and what to do."""


class Table(BaseModel):
    name: str
    columns: list[str]
    rows: int = 0
    # The last key that each column handed out. One whose row is gone must not be used again.
    sequences: dict[str, int] = {}

    @property
    def member(self) -> str:
        return f"tables/{self.name}.copy"

    def copy_statement(self, direction: Literal["TO STDOUT", "FROM STDIN"]) -> sql.Composed:
        columns = sql.SQL(", ").join(map(sql.Identifier, self.columns))
        statement = sql.SQL("COPY {} ({}) {}")
        return statement.format(sql.Identifier(self.name), columns, sql.SQL(direction))


class Manifest(BaseModel):
    format: Literal[1] = 1
    created_at: datetime
    migrations: list[tuple[str, str]]
    secret_keys: list[str]
    tables: list[Table]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)
