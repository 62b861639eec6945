"""An import's rows and problems as the console's tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from channels.vocabulary import SuppressionReason
from core.admin.jobs import Table
from notify.imports.admin.forms import FIELD_LABELS, with_labels
from notify.imports.parsing.rows import Person
from notify.imports.preview import ROWS_SHOWN, Preview
from notify.imports.problems import BadRow
from notify.imports.report import as_objects

MAX_CELL_LENGTH = 120


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, dict):
        value = ", ".join(f"{name}: {as_text(each)}" for name, each in value.items())
    elif isinstance(value, list):
        value = ", ".join(map(as_text, value))
    # A cell may hold half of a surrogate pair, which no page can carry.
    text = "" if value is None else str(value).encode(errors="replace").decode()
    return text if len(text) <= MAX_CELL_LENGTH else f"{text[:MAX_CELL_LENGTH]}…"


def rows_table(title: Any, rows: Sequence[Mapping[str, Any]]) -> Table:
    labels = FIELD_LABELS | {
        "row": _("Row"),
        "suppressed": _("Suppressed"),
        "joins": _("Joins the topic"),
    }
    words = {"broadcasts": _("Of all broadcasts"), "topic": _("Of this topic")}
    words |= {value: str(label) for value, label in SuppressionReason.choices}
    cells = []
    for row in rows:
        own = {(False, name): value for name, value in row.items() if name != "attributes"}
        for key in own.keys() & {(False, n) for n in ("suppressed", "opted_out", "reason")}:
            own[key] = words.get(own[key], own[key])
        cells.append(own | {(True, name): v for name, v in row.get("attributes", {}).items()})
    order = {name: place for place, name in enumerate(["row", *labels]) if name != "row"}
    keys = sorted(
        {key for row in cells for key in row},
        key=lambda k: (k[0], 0 if k[0] else order.get(k[1], 0), k[1]),
    )
    return Table(
        title,
        [name if is_attribute else labels.get(name, name) for is_attribute, name in keys],
        [[as_text(row.get(key)) for key in keys] for row in cells],
    )


def problems_table(title: Any, problems: Iterable[Mapping[str, Any]]) -> Table:
    return Table(
        title,
        [capfirst(name) for name in (_("row"), _("column"), _("problem"))],
        [[each["row"], each["column"] or "", with_labels(each["message"])] for each in problems],
    )


def preview_tables(seen: Preview) -> list[Table]:
    good = [row for row in seen.rows if not isinstance(row, BadRow)]
    first = [{"row": row.row, **each} for row in good[:ROWS_SHOWN] for each in as_objects(row)]
    bad = [(r.row, r.column, r.message) for r in seen.rows if isinstance(r, BadRow)]
    warnings: dict[tuple[str | None, str], int] = {}
    for row in good:
        for warning in row.warnings:
            warnings.setdefault((warning.column, warning.message), row.row)
        for column, status in row.unknown_statuses if isinstance(row, Person) else ():
            text = _("The status “%s” is not understood, so its rows join no topic.") % status
            warnings.setdefault((column, text), row.row)

    def table(title: str, found: Sequence[tuple[Any, ...]]) -> Table:
        names = ("row", "column", "message")
        return problems_table(title, (dict(zip(names, p, strict=True)) for p in found[:ROWS_SHOWN]))

    return [
        rows_table(_("The first rows, as they are read"), first),
        table(_("The first rows that would be rejected"), bad),
        table(_("The first warnings"), [(row, *said) for said, row in warnings.items()]),
    ]
