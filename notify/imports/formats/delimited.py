"""Reads CSV and TSV files, detecting the separator from the header."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from statistics import median_low

from notify.imports.formats import table
from notify.imports.formats.text import LINE_TOO_LONG
from notify.imports.options import ImportOptions
from notify.imports.problems import BadRow

SEPARATORS = ",;\t|，"
MAX_LINES_PER_ROW = 1000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)
_END_OF_FILE_MARK = "\x1a"


def records(lines: Iterator[str | None], options: ImportOptions) -> Iterator[table.Record | BadRow]:
    top = list(islice(lines, table.HEADER_SEARCH_ROWS))
    return table.records(_rows(chain(top, lines), _separator(top, options)), options)


def _separator(top: list[str | None], options: ImportOptions) -> str:
    """The one under which the header makes the most sense."""
    hint = _EXCEL_HINT.fullmatch(top[0] or "") if top else None
    if hint and hint[1] not in '" ':
        return hint[1]

    def merit(separator: str) -> tuple[int, int]:
        header = table.find_header(_rows(top, separator), options)
        if header:
            return header.score, len(header.cells)
        # So that an error, and the console's preview, can name the columns.
        rows = (row for row in _rows(top, separator) if isinstance(row, list) and any(row))
        return 0, median_low([len(row) for row in rows] or [0])

    return max(SEPARATORS, key=merit)


def _rows(lines: Iterable[str | None], separator: str) -> Iterator[table.Row]:
    source = iter(lines)
    returned: deque[str | None] = deque()
    for number in count(1):
        try:
            line = returned.popleft() if returned else next(source)
        except StopIteration:
            return
        if line is None:
            yield BadRow(number, None, LINE_TOO_LONG)
        elif '"' not in line:
            yield line.rstrip("\n" + _END_OF_FILE_MARK).split(separator)
        else:
            yield _quoted_row(line, source, returned, separator) or BadRow(
                number, None, "A quote is opened and never closed."
            )


def _quoted_row(
    first: str, source: Iterator[str | None], returned: deque[str | None], separator: str
) -> list[str] | None:
    """Parse a row that may span lines.

    Left to itself, a CSV parser lets one stray quote swallow the rows below it. So the lines
    that it took for a row that came to nothing are put into `returned`, to be read again.
    """
    taken: list[str | None] = []

    def lines() -> Iterator[str]:
        yield first
        while len(taken) < MAX_LINES_PER_ROW:
            line = returned.popleft() if returned else next(source, "")
            taken.append(line)
            if not line:
                return
            yield line

    try:
        return next(csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        returned.extendleft(reversed(taken))
    if first.count('"') % 2:
        return None
    # The quotes pair up but text follows one, as in `"Ada" ,` or `"Ada" Lovelace`.
    return next(csv.reader([first.rstrip("\n")], delimiter=separator, skipinitialspace=True))
