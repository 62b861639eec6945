"""Keeps a running import from bringing back someone who was erased after its upload.

An erasure locks the app's running imports, as a batch locks its own, so no batch misses one.
"""

from collections.abc import Sequence

from django.db.models import QuerySet

from core.models import Erasure
from notify.imports.models import Import, Status
from notify.imports.parsing.rows import BadRowOfLeaver, Person, Unwanted
from notify.imports.parsing.statuses import OPT_OUTS
from notify.imports.problems import BadRow

ERASED = "This person was erased after the file was uploaded."


def running_imports(app_id: int) -> QuerySet[Import]:
    return Import.objects.filter(app=app_id, status=Status.RUNNING)


def wait_for_batches(app_id: int) -> None:
    """Call it in the erasure's transaction, before that locks the person."""
    list(running_imports(app_id).order_by("pk").select_for_update(no_key=True).values("pk"))


def without_erased(
    job: Import, rows: Sequence[Person | Unwanted]
) -> tuple[list[Person | Unwanted], list[BadRow]]:
    """The rows to write, and those that are refused. A refused row's opt-out still counts."""
    since = Erasure.objects.filter(recipient__app=job.app_id, created_at__gte=job.created_at)
    marks = [erasure.marks for erasure in since]
    if not marks:
        return list(rows), []
    ids = {each["id"] for each in marks}
    addresses = {address.lower() for each in marks for _, address in each["addresses"]}
    kept: list[Person | Unwanted] = []
    refused: list[BadRow] = []
    for row in rows:
        if not isinstance(row, Person) or not (row.id in ids or row.email.lower() in addresses):
            kept.append(row)
        elif row.effects & OPT_OUTS:
            refused.append(BadRowOfLeaver(row.row, None, ERASED, row))
        else:
            refused.append(BadRow(row.row, None, ERASED))
    return kept, refused
