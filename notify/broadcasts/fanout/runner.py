"""The fan-out runner: locks the broadcast that is due first, and writes its next batch."""

import logging
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from django.conf import settings
from django.db import transaction

from core.db.errors import is_transient
from core.db.sql import database_now, limit_statements
from core.db.time_limits import TRANSACTION_SECONDS
from core.models import Recipient
from notify.broadcasts.audience.pagers import Absentee, Pager, Start, last_recipient_id, pager_for
from notify.broadcasts.campaigns import Campaign
from notify.broadcasts.fanout.batches import skip, write_batch
from notify.broadcasts.fanout.rounds import for_this_round
from notify.broadcasts.models import Broadcast, Status
from notify.broadcasts.requests import FIRST_ZONE_LEAD, Audience
from notify.broadcasts.signals import Completion, broadcast_completed
from notify.pipeline.shared_addresses import forget_used_addresses
from notify.sending.drafts import INACTIVE

MAX_TRIES = 12
MAX_BACKOFF_SECONDS = 60
INTERRUPTED_BACKOFF_SECONDS = 2
# A pause waits for the batch in hand, so the slower the work for each person, the smaller it is.
MAX_ROUTED_BATCH = 2000
MAX_RENDERED_BATCH = 1000

# All that a batch changes.
_PROGRESS = (
    *("status", "error_message", "cursor", "retry_cursor", "last_recipient_id"),
    *("total_count", "success_count", "skipped_count", "failure_count", "success_by_variant"),
    *("due_at", "failed_tries", "started_at", "completed_at", "test_ends_at", "published_at"),
)

logger = logging.getLogger(__name__)


@transaction.atomic
def run_next_batch() -> bool:
    """Returns whether there was a job to work on. Any number of workers may call it at once."""
    due = Broadcast.objects.due().with_notification().defer("request", "audience")
    job = due.order_by("due_at").select_for_update(skip_locked=True, of=["self"]).first()
    if job is None:
        return False
    try:
        with transaction.atomic():
            _advance(job)
            job.failed_tries, job.error_message = 0, ""
            if not job.has_rows_to_write:
                job.status = Status.COMPLETED
                # A retry of failures, or a workflow's steps, would still write entries.
                if not (job.failure_count or job.notification.workflow):
                    forget_used_addresses([job.notification_id])
            job.save(update_fields=_PROGRESS)
    except Exception as error:
        if transaction.get_rollback():
            raise  # The connection is lost, and the lock with it: another worker may have the job.
        logger.exception("A batch of broadcast %s failed.", job.pk)
        _back_off(job, error)
    return True


def _back_off(job: Broadcast, error: Exception) -> None:
    job.refresh_from_db(fields=_PROGRESS)
    # The first line only: PostgreSQL goes on to quote the row.
    cause = str(error).partition("\n")[0].replace("\x00", "")[:300]
    if is_transient(error):  # No fault of the job, so it uses up no try.
        summary, seconds = "A batch was interrupted", INTERRUPTED_BACKOFF_SECONDS
    else:
        job.failed_tries += 1
        summary = f"A batch failed (try {job.failed_tries})"
        seconds = min(2**job.failed_tries, MAX_BACKOFF_SECONDS)
    job.error_message = f"{summary}. {type(error).__name__}: {cause}"
    job.due_at = database_now() + timedelta(seconds=seconds)
    if job.failed_tries >= MAX_TRIES:
        job.status = Status.FAILED
    job.save(update_fields=_PROGRESS)


def _advance(job: Broadcast) -> None:
    now = database_now()
    if job.started_at is None:
        _start(job, now)
    campaign = Campaign.of(job)
    size, handled_before = _batch_size(campaign), job.handled_count
    if job.retry_cursor is None:
        page = _pager(job.pk, job.last_recipient_id, job.started_at).page(job.cursor, size)
        if test := campaign.instructions.variant_test:
            page = for_this_round(job, test, page)
        write_batch(job, campaign, page.people)
        skip(job, page.absentees)
        job.cursor = page.cursor
        if page.is_last and test and not job.winner:
            job.test_ends_at = now + timedelta(seconds=test.wait_seconds)
        elif page.is_last:
            _complete(job)
    else:
        _retry_failures(job, campaign, size)
    job.due_at = _next_due_at(job, campaign, job.handled_count - handled_before, now)


def _start(job: Broadcast, now: datetime) -> None:
    job.status, job.started_at, job.published_at = Status.RUNNING, now, now
    if local_time := job.instructions["local_time"]:
        first = datetime.fromisoformat(local_time).replace(tzinfo=UTC) - FIRST_ZONE_LEAD
        job.published_at = max(first, now)
    if job.last_recipient_id is None:
        job.last_recipient_id = last_recipient_id(job.app)
    limit_statements(TRANSACTION_SECONDS)  # The count reads the whole audience.
    job.total_count = _pager(job.pk, job.last_recipient_id, now).count()


@lru_cache(maxsize=8)
def _pager(job_id: int, last_id: int, started_at: datetime) -> Pager:
    """Reading 100,000 ids for each batch would be most of its work. They are fixed at the start."""
    rows = Broadcast.objects.values_list("app", "notification", "audience", "id_lists")
    app_id, notification_id, audience, id_lists = rows.get(pk=job_id)
    start = Start(notification_id, started_at)
    return pager_for(app_id, Audience.model_validate(audience | id_lists), last_id, start)


def _batch_size(campaign: Campaign) -> int:
    size: int = campaign.instructions.batch_size or settings.NOTIFY.broadcast_batch_size
    if not campaign.needs_only_locales:
        size = min(size, MAX_RENDERED_BATCH if campaign.is_personal else MAX_ROUTED_BATCH)
    rate = campaign.inbox_rate
    return min(size, rate.count) if rate else size


def _next_due_at(job: Broadcast, campaign: Campaign, handled: int, now: datetime) -> datetime:
    if not (rate := campaign.inbox_rate):
        return now
    # From when the batch was due, so that waiting for a tick does not lower the rate.
    tick = timedelta(seconds=settings.NOTIFY.broadcast_interval_seconds)
    return max(job.due_at, now - tick) + timedelta(seconds=rate.per_seconds * handled / rate.count)


def _complete(job: Broadcast) -> None:
    # People may have left the audience, or joined it, since it was counted.
    job.total_count = max(job.total_count or 0, job.handled_count)
    job.skipped_count += job.total_count - job.handled_count
    job.completed_at = database_now()
    counts = (job.total_count, job.success_count, job.skipped_count, job.failure_count)
    completion = Completion(job.app, job.pk, job.notification, *counts)
    broadcast_completed.send(Completion, completion=completion)


def _retry_failures(job: Broadcast, campaign: Campaign, size: int) -> None:
    """Newest first, so that one who fails again, and gets a new row, is not met a second time."""
    failures = job.failures_to_retry().filter(pk__lt=job.retry_cursor)
    rows = dict(failures.order_by("-pk").values_list("pk", "recipient")[:size])
    job.failure_count -= failures.filter(pk__in=rows).delete()[0]
    people = Recipient.objects.filter(pk__in=rows.values(), active=True)
    active = set(people.values_list("pk", flat=True))
    write_batch(job, campaign, Recipient.objects.filter(pk__in=active))
    skip(job, [Absentee("", pk, INACTIVE) for pk in rows.values() if pk not in active])
    job.retry_cursor = min(rows) if len(rows) == size else None
