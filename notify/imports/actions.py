"""Starts and ends imports."""

from datetime import timedelta
from typing import IO, Any

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from core import audit
from core.db.lookups import change
from core.db.sql import database_now
from core.errors import Conflict, Invalid
from core.models import App
from core.redis.client import try_redis
from notify.imports.models import Import, Status, UploadChunk
from notify.imports.options import ImportOptions
from notify.imports.uploads import store_upload
from outbox.queue.wakeups import publish

RUN_TASK = "notify.imports.tasks.run_import"
FILE_KEPT_FOR = timedelta(hours=24)


def start_import(app: App, file: IO[bytes], filename: str, options: ImportOptions) -> Import:
    """Store the file, and have a worker import it."""
    job = change(receive_file(app, file, filename, options), {"due_at": database_now()})
    transaction.on_commit(lambda: wake(job.pk))
    return job


def receive_file(app: App, file: IO[bytes], filename: str, options: ImportOptions) -> Import:
    """Store the file as a job that no worker takes until it has a due time."""
    job = _store(app, file, filename, options)
    audit.record(app, "import.start", f"import {job.pk}", after=job.options)
    return job


def draft_import(app: App, file: IO[bytes], filename: str, options: ImportOptions) -> Import:
    """Store the file, so that someone can look at it before `start_kept_file`."""
    job = _store(app, file, filename, options)
    return change(job, {"status": Status.DRAFT, "file_kept_until": database_now() + FILE_KEPT_FOR})


@transaction.atomic
def start_kept_file(source: Import, options: ImportOptions) -> Import:
    """Start a draft. An import that has ended keeps its result, and hands its file to a new one."""
    locked = Import.objects.select_for_update().filter(pk=source.pk).first()
    if locked is None or not locked.can_start:
        raise Conflict("The file is being imported already, or is no longer kept.")
    job = locked
    if locked.status != Status.DRAFT:
        job = Import.objects.create(app=locked.app, filename=locked.filename, size=locked.size)
        locked.chunks.update(job=job)
        change(locked, {"file_kept_until": None})
    now = database_now()
    change(
        job,
        {
            "options": options.model_dump(mode="json"),
            "created_by": audit.actor_name(),
            "status": Status.RUNNING,
            "due_at": now,
            "file_kept_until": now + FILE_KEPT_FOR,
        },
    )
    audit.record(job.app, "import.start", f"import {job.pk}", after=job.options)
    transaction.on_commit(lambda: wake(job.pk))
    return job


@transaction.atomic
def drop_kept_files(jobs: QuerySet[Import]) -> None:
    """A draft goes with its file. A running import keeps its file only until it ends."""
    kept = jobs.filter(file_kept_until__isnull=False).order_by("pk").select_for_update(no_key=True)
    if ids := list(kept.values_list("pk", flat=True)):
        found = Import.objects.filter(pk__in=ids)
        found.update(file_kept_until=None)
        UploadChunk.objects.filter(job__in=found.exclude(status=Status.RUNNING)).delete()
        found.filter(status=Status.DRAFT).delete()


def _store(app: App, file: IO[bytes], filename: str, options: ImportOptions) -> Import:
    job = Import.objects.create(
        app=app,
        filename="".join(filter(str.isprintable, filename))[-255:],
        options=options.model_dump(mode="json"),
        created_by=audit.actor_name(),
    )
    try:
        change(job, {"size": store_upload(job, file)})
        if not job.size:
            raise Invalid.field("file", "The file is empty.")
    except BaseException:
        job.delete()
        raise
    return job


def cancel_import(job: Import) -> Import:
    """Stop after the current batch. The rows that are written stay."""
    if not finish(job, Status.FAILED, f"Cancelled by {audit.actor_name()}."):
        is_draft = job.status == Status.DRAFT
        raise Conflict(f"This import has {'not started' if is_draft else 'ended already'}.")
    audit.record(job.app, "import.cancel", f"import {job.pk}")
    return job


@transaction.atomic
def finish(job: Import, status: Status, error_message: str = "", **expected: Any) -> bool:
    """End a running job. Returns whether it was still running.

    Its file is dropped, unless it came from the console and something is left to do with it.
    """
    ended = Import.objects.filter(pk=job.pk, status=Status.RUNNING, **expected).update(
        status=status, error_message=error_message, finished_at=Now(), due_at=None, lease=None
    )
    job.refresh_from_db()
    if ended:
        is_done = status == Status.COMPLETED and not (job.is_dry_run or job.rejected or job.warned)
        is_kept = job.file_kept_until and not is_done
        if job.file_kept_until:
            change(job, {"file_kept_until": database_now() + FILE_KEPT_FOR if is_kept else None})
        if not is_kept:
            UploadChunk.objects.filter(job=job).delete()
    return bool(ended)


def wake(job_id: int) -> None:
    try_redis(lambda _: publish(RUN_TASK, "bulk", job_id))
