"""Reads the top of a stored file as its import would, and writes nothing."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from notify.imports.formats import read_records
from notify.imports.models import Import
from notify.imports.options import ImportOptions
from notify.imports.parsing.columns import attribute_name, spelling
from notify.imports.parsing.rows import Person, Unwanted, read_rows
from notify.imports.parsing.survey import SURVEYED_ROWS, take_survey
from notify.imports.problems import BadRow, UnclearColumns, UnreadableFile
from notify.imports.uploads import open_upload
from notify.imports.vocabulary import ATTRIBUTE_PREFIX, IGNORE, KNOWN_HEADERS, MAX_COLUMNS, Kind

ROWS_SHOWN = 10
EXAMPLES_OF_A_COLUMN = 3


@dataclass
class Column:
    header: str
    read_as: str  # In the words of the `columns` option.
    examples: list[Any] = field(default_factory=list)


@dataclass
class Preview:
    options: ImportOptions
    columns: dict[str, Column] = field(default_factory=dict)
    rows: list[Person | Unwanted | BadRow] = field(default_factory=list)  # Up to `SURVEYED_ROWS`.
    is_whole: bool = False
    encoding: str = ""
    error: str = ""  # With one, no row can be imported, and each column's meaning is a guess.

    def note(self, header: str, read_as: str, cell: Any) -> None:
        if header and (header in self.columns or len(self.columns) < MAX_COLUMNS):
            examples = self.columns.setdefault(header, Column(header, read_as)).examples
            if cell not in ("", None) and len(examples) < EXAMPLES_OF_A_COLUMN:
                examples.append(cell)


def preview(job: Import, options: ImportOptions) -> Preview:
    seen = Preview(options)
    try:
        with (
            open_upload(job, on_fetch=lambda: None) as file,
            closing(read_records(file, options, partial(setattr, seen, "encoding"))) as all_records,
        ):
            records = list(islice(all_records, SURVEYED_ROWS))
            seen.is_whole = next(all_records, None) is None
    except UnclearColumns as error:
        seen.error = str(error)
        for cells in error.rows or [[]]:
            for index, header in enumerate(error.headers):
                cell = cells[index].strip() if index < len(cells) else ""
                seen.note(_storable(header), _guess(header, options), cell)
        return seen
    except UnreadableFile as error:
        seen.error = str(error)
        return seen

    described: dict[int, list[dict[str, str]]] = {}
    for record in records:
        if not isinstance(record, BadRow):
            _, layout, values = record
            if id(layout) not in described:
                described[id(layout)] = layout.describe()
            for column, value in zip(described[id(layout)], values, strict=False):
                seen.note(column["header"], column["read_as"], value)
    seen.rows = list(read_rows(records, options, take_survey(records, options)))
    return seen


def preview_as(job: Import, options: ImportOptions, wanted: Mapping[str, str]) -> Preview:
    """With the smallest `columns` under which each header is read as `wanted` says.

    A column that is left to the importer keeps its checks: one that looks like a status still
    keeps people out of a topic, though it is shown as an attribute.
    """
    seen = preview(job, options.model_copy(update={"columns": {}}))
    named: dict[str, str | None] = {}
    while True:
        # Naming one column may change what another is taken for, so this repeats.
        more = {
            header: wanted[header]
            for header, column in seen.columns.items()
            if header in wanted and header not in named
            if wanted[header] != column.read_as or (seen.error and _is_known(header, options))
        }
        if not more:
            return seen
        named |= more
        before, seen = seen, preview(job, options.model_copy(update={"columns": dict(named)}))
        seen.columns = seen.columns or before.columns


def _is_known(header: str, options: ImportOptions) -> bool:
    return spelling(header) in KNOWN_HEADERS[options.kind]


def _guess(header: str, options: ImportOptions) -> str:
    if header in options.columns:
        return options.columns[header] or IGNORE
    if _is_known(header, options):
        return KNOWN_HEADERS[options.kind][spelling(header)][0]
    name = attribute_name(header) if options.kind is Kind.RECIPIENTS else ""
    return ATTRIBUTE_PREFIX + name if name else IGNORE


def _storable(header: str) -> str:
    return "".join(filter(str.isprintable, header))[:255]
