"""A broadcast as callers see it. Its counts come from tallies, but for those of its runs."""

from collections.abc import Sequence
from datetime import datetime
from math import ceil
from typing import Any

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Sum
from pydantic import Field

from core.db.sql import database_now
from core.schemas import BlankAsNull, JsonObject, Output
from core.vocabulary import Channel
from inbox import stats as inbox_stats
from notify.broadcasts.models import Broadcast, Status
from notify.broadcasts.preparing.public_copy import view_url
from notify.broadcasts.requests import IfLate, Measure
from notify.sending.selectors import Counts, counts_of
from notify.workflows.stats import RunCounts, run_counts, triggers_under_way
from outbox.models import Entry
from outbox.queue.states import UNFINISHED, Reason
from outbox.queue.states import Status as EntryStatus
from outbox.stats import counts as outbox_counts


class VariantOut(Output):
    name: str
    weight: float
    success_count: int
    counts: Counts
    delivery_rate: float | None = Field(
        description="Of its entries that were to go, those sent. Captured ones count as neither."
    )
    read_rate: float | None = Field(description="Of its inbox copies, those read.")


class VariantTestOut(Output):
    share: float
    wait_seconds: int
    winner_by: Measure
    ends_at: datetime | None = Field(description="Null until the test's rows are written.")
    winner: BlankAsNull


class BroadcastOut(Output):
    id: str
    notification_id: str
    name: BlankAsNull
    status: Status
    error_message: BlankAsNull
    total_count: int | None = Field(description="Null until the audience has been counted.")
    success_count: int
    skipped_count: int
    failure_count: int
    counts: Counts
    runs: RunCounts | None = Field(description="Null without a workflow.")
    progress: float = Field(description="From 0 to 1, over both fan-out and delivery.")
    rate_per_second: float | None = Field(description="Recipients, while it is under way.")
    seconds_left: int | None
    variants: list[VariantOut]
    variant_test: VariantTestOut | None
    archive: bool
    view_url: str | None = Field(description="Its public page, once it has one.")

    audience: JsonObject = Field(description="Without `user_ids` and `exclude`.")
    tenant: BlankAsNull
    type: str
    channels: list[Channel]
    content: JsonObject | None
    template: str | None
    workflow: str | None
    send_at: datetime | None
    local_time: str | None
    if_late: IfLate
    rate_limit: dict[str, int] | None
    batch_size: int | None
    command_id: str | None
    created_by: str
    created_at: datetime
    started_at: datetime | None
    completed_at: datetime | None


def present(jobs: Sequence[Broadcast]) -> list[BroadcastOut]:
    counts, now = counts_of([job.notification for job in jobs]), database_now()
    runs = run_counts([job.notification_id for job in jobs if job.notification.workflow])
    return [
        _out(job, counts[job.notification_id], runs.get(job.notification_id), now) for job in jobs
    ]


def with_status(jobs: QuerySet[Broadcast], status: str) -> QuerySet[Broadcast]:
    """As callers see it: a job whose rows are all written is running while any of its runs is."""
    waits = Exists(triggers_under_way().filter(pk=OuterRef("notification")))
    if status == Status.COMPLETED:
        return jobs.filter(~waits, status=status)
    if status == Status.RUNNING:
        return jobs.filter(status=status) | jobs.filter(waits, status=Status.COMPLETED)
    return jobs.filter(status=status)


def _out(job: Broadcast, counts: Counts, runs: RunCounts | None, now: datetime) -> BroadcastOut:
    failed = runs.failed if runs else 0
    is_running = job.status == Status.COMPLETED and runs and runs.waiting
    test = job.instructions.get("variant_test")
    is_public = job.archive and job.published_at and job.status != Status.RECALLED
    derived: dict[str, Any] = {
        "status": Status.RUNNING if is_running else job.status,
        # The job was read first, so a batch since then may have started the runs that failed.
        "success_count": max(job.success_count - failed, 0),
        "failure_count": job.failure_count + failed,
        "counts": counts,
        "runs": runs,
        "tenant": job.notification.tenant,
        "variants": _variants(job),
        "variant_test": test
        and VariantTestOut(**test, ends_at=job.test_ends_at, winner=job.winner),
        "view_url": view_url(job.view_key) if is_public and job.view_key else None,
        **_pace(job, counts, runs, now),
        **{name: getattr(job.notification, name) for name in ("type", "channels", "send_at")},
        **{name: job.request.get(name) for name in ("content", "template", "workflow")},
        "command_id": job.request.get("command_id"),
        **{n: job.instructions[n] for n in ("local_time", "if_late", "rate_limit", "batch_size")},
    }
    stored = {name: getattr(job, name) for name in BroadcastOut.model_fields.keys() - derived}
    return BroadcastOut(**stored, **derived)


def _pace(job: Broadcast, counts: Counts, runs: RunCounts | None, now: datetime) -> dict[str, Any]:
    written = 1 if job.completed_at else min(_share(job.handled_count, job.total_count) or 0, 0.99)
    waiting = sum(getattr(counts, status) for status in UNFINISHED)
    if job.status in (Status.CANCELLED, Status.RECALLED):
        waiting += counts.cancelled  # The bar stays where it was stopped.
    # Most suppressed entries end as they are written, and would flatter the rate.
    entries = sum(dict(counts).values()) - counts.inbox - counts.read - counts.suppressed
    progress = written * (1 - waiting / entries if entries else 1)
    if runs and runs.waiting:
        progress *= 1 - runs.waiting / sum(dict(runs).values())
    pace = {
        "progress": int(progress * 10_000) / 10_000,
        "rate_per_second": None,
        "seconds_left": None,
    }

    # With a local time or runs that wait, what is left depends on the clock, not on the rate.
    is_moving = job.status in (Status.RUNNING, Status.COMPLETED) and 0 < progress < 1
    is_timed = job.instructions["local_time"] or job.test_ends_at or (runs and runs.waiting)
    if is_moving and job.started_at and not is_timed:
        seconds = max((now - job.started_at - job.time_paused).total_seconds(), 0.001)
        pace["rate_per_second"] = round(progress * (job.total_count or 0) / seconds, 1)
        held = (_last_due(job, now) - now).total_seconds() if waiting else 0
        pace["seconds_left"] = max(round(seconds * (1 - progress) / progress), ceil(held))
    return pace


def _last_due(job: Broadcast, now: datetime) -> datetime:
    """When its last waiting entry may go. Each half of `waits` has a partial index."""
    waits = Q(status=EntryStatus.PENDING, lease_token=None) | Q(status=EntryStatus.FAILED)
    owner = "notification__parent_broadcast" if job.notification.workflow else "notification"
    entries = Entry.objects.filter(waits, app=job.app_id, due_at__gt=now, deleted_at=None)
    last = entries.filter(**{owner: job.notification_id}).aggregate(at=Max("due_at"))
    return last["at"] or now


def _variants(job: Broadcast) -> list[VariantOut]:
    if not (given := job.request.get("variants")):
        return []
    copies = inbox_stats.counts_by_variant(job.notification)
    entries = outbox_counts.counts_by_variant(job.notification)
    tallies = outbox_counts.all_time().filter(broadcast=job.notification, reason=Reason.CAPTURED)
    captured = dict(tallies.values_list("variant").annotate(Sum("entries")))
    variants = []
    for name in (variant["name"] for variant in given):
        counts = Counts(**copies.get(name, inbox_stats.Counts())._asdict(), **entries.get(name, {}))
        sent = counts.sent + counts.delivered - captured.get(name, 0)
        unsent = counts.dead + sum(getattr(counts, status) for status in UNFINISHED)
        variants.append(
            VariantOut(
                name=name,
                weight=job.instructions["weights"][name],
                success_count=job.success_by_variant.get(name, 0),
                counts=counts,
                delivery_rate=_share(sent, sent + unsent),
                read_rate=_share(counts.read, counts.inbox),
            )
        )
    return variants


def _share(part: int, whole: int | None) -> float | None:
    return round(part / whole, 4) if whole else None
