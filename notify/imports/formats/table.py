"""From rows of cells to records: finds the header, and drops what is not data."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from notify.imports.options import ImportOptions
from notify.imports.parsing.columns import Layout, header_score, understand
from notify.imports.problems import BadRow, UnclearColumns, UnreadableFile, quoted
from notify.imports.vocabulary import KEY_FIELDS

HEADER_SEARCH_ROWS = 50

Row = list[str] | BadRow
# A row's number, the meaning of its cells, and the cells. Only JSON has cells that are not text.
Record = tuple[int, Layout, Sequence[Any]]


class NumberCell(str):
    """A workbook's number, whose point is a decimal mark whatever the language."""

    __slots__ = ()


class Header(NamedTuple):
    score: int
    row: int
    cells: list[str]


def find_header(rows: Iterable[Row], options: ImportOptions) -> Header | None:
    """The row that names the most fields, among those above the first row of data."""
    best = None
    for number, cells in enumerate(islice(rows, HEADER_SEARCH_ROWS), 1):
        if isinstance(cells, BadRow):
            continue
        score = header_score(cells, options)
        if best and best.score > 1 and any("@" in cell for cell in cells):
            break
        if score > (best.score if best else 0):
            best = Header(score, number, cells)
    return best


def records(rows: Iterator[Row], options: ImportOptions) -> Iterator[Record | BadRow]:
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    header = find_header(top, options)
    try:
        header = header or _header_of_bare_list(top, options)
        layout = understand(header.cells, options)
    except UnreadableFile as error:
        if not (header := header or _likely_header(top)):
            raise
        below = [row for row in top[header.row :] if not isinstance(row, BadRow) and any(row)]
        raise UnclearColumns(str(error), [cell.strip() for cell in header.cells], below) from None
    width = len(layout.headers)
    unnamed = [index for index, name in enumerate(layout.headers) if not name]

    for number, cells in enumerate(chain(top[header.row :], rows), header.row + 1):
        if isinstance(cells, BadRow):
            yield cells
            continue
        if not "".join(cells).strip() or cells == header.cells:
            continue  # An empty row, or the header again where two files were joined.
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        if len(cells) > width and (extra := "".join(cells[width:]).strip()):
            yield BadRow(
                number,
                None,
                f"The row has more cells than the header's {width}: {quoted(extra)} is left "
                "over. Name that column, or put quotes around a value that holds the separator.",
            )
        elif unnamed and (lost := _unnamed_value(cells, unnamed)):
            yield BadRow(number, None, f"{quoted(lost)} is in a column that has no header.")
        else:
            yield number, layout, cells


def _likely_header(top: list[Row]) -> Header | None:
    """The first of the fullest rows, unless it holds an address. No import relies on this guess."""
    rows = [
        Header(sum(bool(cell.strip()) for cell in cells), number, cells)
        for number, cells in enumerate(top, 1)
        if not isinstance(cells, BadRow)
    ]
    best = max(rows, key=lambda row: row.score, default=None)
    return best if best and best.score and not any("@" in cell for cell in best.cells) else None


def _unnamed_value(cells: list[str], unnamed: list[int]) -> str:
    # pandas and R write row numbers into an unnamed first column.
    return next(
        (cells[i] for i in unnamed if cells[i].strip() and (i or not cells[i].strip().isdigit())),
        "",
    )


def _header_of_bare_list(top: list[Row], options: ImportOptions) -> Header:
    """A single column of email addresses needs no header. Anything else does."""
    rows = [[c for c in row if c.strip()] for row in top if not isinstance(row, BadRow)]
    rows = [row for row in rows if row]
    if not rows:
        raise UnreadableFile("The file has no rows.")
    if all(len(row) == 1 for row in rows) and _is_one_address(rows[0][0]):
        return Header(1, 0, ["email"])
    wanted = " or ".join(f"`{field}`" for field in KEY_FIELDS[options.kind])
    raise UnreadableFile(
        f"No header with an {wanted} column was found in the first {HEADER_SEARCH_ROWS} rows. "
        f"The file begins with {', '.join(map(quoted, rows[0][:10]))}. "
        "Add a header, or say which column is which with `columns`."
    )


def _is_one_address(cell: str) -> bool:
    return "@" in cell and not any(mark in cell.strip() for mark in ";\t| ")
