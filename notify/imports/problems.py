"""The errors of an import: an unreadable file, a bad row, or a doubtful cell."""

from dataclasses import dataclass
from typing import NamedTuple, Self


class UnreadableFile(Exception):
    """The file cannot be imported. The message names the cause and the way out."""


class UnclearColumns(UnreadableFile):
    """A mapping of the columns would make the file readable. `rows` are the first below them."""

    def __init__(self, message: str, headers: list[str], rows: list[list[str]]) -> None:
        super().__init__(message)
        self.headers, self.rows = headers, rows


class Refusal(Exception):
    """The row that is being read cannot be imported."""

    def __init__(self, column: str | None, message: str) -> None:
        self.column, self.message = column, message


class CellWarning(NamedTuple):
    """A problem that keeps its row. One of a whole column is reported once."""

    column: str | None
    message: str
    is_of_column: bool = False

    @classmethod
    def left_out(cls, column: str | None, problem: str) -> Self:
        return cls(column, f"{problem} The cell is left out.")


@dataclass(frozen=True, slots=True)
class BadRow:
    """A row that is left out. `row` counts from 1, as a spreadsheet shows it."""

    row: int
    column: str | None
    message: str

    def __str__(self) -> str:
        return located(self.row, self.column, self.message)


def located(row: int, column: str | None, message: str) -> str:
    place = f", column {quoted(column)}" if column else ""
    return f"Row {row}{place}: {message}"


def quoted(value: object) -> str:
    """A file's own text, made short and safe enough to store in a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:60]}…")
