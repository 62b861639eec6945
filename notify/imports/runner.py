"""Works through an import in slices, each of which a different worker may run."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import BinaryIO
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from core.db.errors import is_transient
from core.db.leases import renewing
from notify.imports.actions import finish
from notify.imports.erased import without_erased
from notify.imports.formats import read_records
from notify.imports.formats.table import Record
from notify.imports.models import Import, Status
from notify.imports.options import ImportOptions
from notify.imports.parsing.rows import Person, Unwanted, read_rows
from notify.imports.parsing.survey import Survey, take_survey
from notify.imports.problems import BadRow, UnreadableFile
from notify.imports.report import add_batch
from notify.imports.uploads import open_upload
from notify.imports.writer import write_batch

MAX_ROWS = 10_000_000
MAX_TRIES = 8
BATCH_ROWS = 10_000
BATCH_ATTRIBUTE_BYTES = 8 * 1024 * 1024
LEASE = timedelta(seconds=15)
# A worker that runs, but commits no batch for so long, lets its lease run out.
MAX_SECONDS_WITHOUT_PROGRESS = 1800
# A slice first reads its way back to where the last one stopped, since neither a workbook nor a
# quoted CSV can be entered in the middle. Working this many times as long keeps that cost small.
WORK_PER_CATCH_UP = 10

# An erasure may clear `file_kept_until` at any time, and a batch must not write it back.
_SAVED = [f.name for f in Import._meta.fields if f.name not in ("id", "file_kept_until")]

logger = logging.getLogger(__name__)

Watcher = Callable[[Import, list[BadRow]], None]


class _LeaseLost(Exception):
    """The job was cancelled, or another worker has taken it over."""


@dataclass
class _Batch:
    good: list[Person | Unwanted] = field(default_factory=list)
    bad: list[BadRow] = field(default_factory=list)


def due_imports() -> QuerySet[Import]:
    return Import.objects.filter(status=Status.RUNNING, due_at__lte=Now())


def run_slice(job_id: int) -> bool:
    """Work on the job for a while, if it is due. Returns whether it wants another slice now."""
    job = _take(due_imports().filter(pk=job_id))
    return job is not None and _run(job, settings.NOTIFY.loop_time_limit_seconds)


def run_to_the_end(job: Import, watcher: Watcher) -> Import:
    """Import a received file in this process, which then needs no worker."""
    if taken := _take(Import.objects.filter(pk=job.pk, status=Status.RUNNING, due_at=None)):
        _run(taken, float("inf"), watcher)
    job.refresh_from_db()
    return job


def _take(rows: QuerySet[Import]) -> Import | None:
    # The try is counted first, so that a file which kills its worker cannot do so for ever.
    lease = uuid4()
    with transaction.atomic():
        job = rows.select_for_update(skip_locked=True).first()
        if job is None:
            return None
        rows.update(
            lease=lease,
            due_at=Now() + LEASE,
            tries_without_progress=F("tries_without_progress") + 1,
        )
        job.refresh_from_db()
    return job


def _run(job: Import, seconds: float, watcher: Watcher | None = None) -> bool:
    if job.tries_without_progress > MAX_TRIES:
        cause = job.error_message or "The worker stopped each time."
        finish(job, Status.FAILED, f"Gave up after {MAX_TRIES} tries. {cause}", lease=job.lease)
        return False
    try:
        with renewing(_renewal(job), every_seconds=LEASE.total_seconds() / 5):
            has_more = _work(job, seconds, watcher)
        if has_more:
            return bool(_held(job).update(lease=None, due_at=Now()))
        finish(job, Status.COMPLETED, lease=job.lease)
    except UnreadableFile as error:
        finish(job, Status.FAILED, str(error), lease=job.lease)
    except _LeaseLost:
        logger.info("Import %s was cancelled, or another worker took it over.", job.pk)
    except Exception as error:
        logger.exception("A batch of import %s failed.", job.pk)
        _held(job).update(
            lease=None,
            # An outage or a time limit is no fault of the file, so it uses up no try.
            tries_without_progress=max(job.tries_without_progress - is_transient(error), 0),
            due_at=Now() + timedelta(seconds=2**job.tries_without_progress),
            error_message=f"A batch failed with {type(error).__name__}; the log has the details.",
        )
    return False


def _held(job: Import) -> QuerySet[Import]:
    return Import.objects.filter(pk=job.pk, lease=job.lease)


def _renew_lease(job: Import) -> None:
    if not _held(job).update(due_at=Now() + LEASE):
        raise _LeaseLost


def _renewal(job: Import) -> Callable[[], None]:
    rows_read, since = job.rows_read, time.monotonic()

    def renew() -> None:
        nonlocal rows_read, since
        if job.rows_read != rows_read:
            rows_read, since = job.rows_read, time.monotonic()
        if time.monotonic() - since < MAX_SECONDS_WITHOUT_PROGRESS:
            with transaction.atomic():  # A batch that has locked the job renews the lease itself.
                if _held(job).select_for_update(skip_locked=True, no_key=True).exists():
                    _held(job).update(due_at=Now() + LEASE)

    return renew


def _work(job: Import, seconds: float, watcher: Watcher | None) -> bool:
    """Returns whether rows may be left."""
    options = ImportOptions.model_validate(job.options)
    with open_upload(job, on_fetch=lambda: _renew_lease(job)) as file:
        if job.survey is None:
            note_encoding = partial(setattr, job, "encoding")
            with closing(read_records(file, options, note_encoding)) as ahead:
                job.survey = asdict(take_survey(islice(ahead, MAX_ROWS), options))
        options = options.model_copy(update={"encoding": job.encoding or None})
        started = time.monotonic()
        records = _noting_columns(job, read_records(file, options))
        deque(islice(records, job.rows_read), maxlen=0)
        now = time.monotonic()
        deadline = now + max(seconds, (now - started) * WORK_PER_CATCH_UP)

        rows = read_rows(islice(records, MAX_ROWS - job.rows_read), options, Survey(**job.survey))
        for batch in _batches(rows):
            _commit(job, options, batch, file)
            if watcher:
                watcher(job, batch.bad)
            if time.monotonic() >= deadline:
                return True
        if next(records, None):
            raise UnreadableFile(
                f"The file has more than {MAX_ROWS:,} rows. Those are imported; "
                "put the rest in another file."
            )
    return False


def _noting_columns(job: Import, records: Iterator[Record | BadRow]) -> Iterator[Record | BadRow]:
    for record in records:
        if not isinstance(record, BadRow):
            job.columns = record[1].describe()
            yield record
            break
        yield record
    yield from records


def _batches(rows: Iterable[Person | Unwanted | BadRow]) -> Iterator[_Batch]:
    batch, count, size = _Batch(), 0, 0
    for row in rows:
        if isinstance(row, BadRow):
            batch.bad.append(row)
        else:
            batch.good.append(row)
            size += len(row.attributes) if isinstance(row, Person) else 0
        count += 1
        if count >= BATCH_ROWS or size >= BATCH_ATTRIBUTE_BYTES:
            yield batch
            batch, count, size = _Batch(), 0, 0
    if count:
        yield batch


@transaction.atomic
def _commit(job: Import, options: ImportOptions, batch: _Batch, file: BinaryIO) -> None:
    _renew_lease(job)  # Also locks the job, so that it cannot be taken over or cancelled midway.
    if job.rows_read:  # An erasure may have taken someone out of these.
        job.refresh_from_db(fields=["errors", "warnings", "sample"])
    job.rows_read += len(batch.good) + len(batch.bad)
    batch.good, erased = without_erased(job, batch.good)
    batch.bad += erased
    result = write_batch(job.app, batch.good, batch.bad, options)
    batch.bad = sorted(batch.bad + result.refused, key=lambda bad: bad.row)

    job.bytes_read = file.tell()
    add_batch(job, batch.good, batch.bad, result)
    job.tries_without_progress, job.error_message = 0, ""
    job.due_at = Now() + LEASE
    job.save(update_fields=_SAVED)
