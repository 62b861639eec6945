"""Pauses, resumes, cancels, recalls and retries a broadcast.

Each sets one field of the notification, which claims and inboxes obey, and waits for the current
batch: once it returns, no further row is written.
"""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, QuerySet

from core import audit
from core.db.lookups import change
from core.db.sql import database_now
from core.errors import Conflict, Invalid
from core.models import Notification
from core.vocabulary import OUTSIDE_CHANNELS
from inbox.models import InboxMessage
from notify.broadcasts.models import FANNING_OUT, Broadcast, Status
from notify.broadcasts.signals import broadcast_cancelled, broadcast_resumed
from notify.broadcasts.wakeups import wake
from notify.sending import retrying
from notify.sending.recall import Recalled
from notify.sending.recall import recall as recall_notification
from notify.workflows.controls import cancel_triggers, failed_messages, retry_runs, set_paused
from notify.workflows.stats import has_open_runs
from outbox.maintenance.cancellation import stop_entries
from outbox.models import Entry
from outbox.operations.repair import retry_entries_of
from outbox.queue.states import UNFINISHED, Reason
from outbox.queue.wakeups import wake_after_commit
from outbox.stats.counts import counts_of


def locked(job: Broadcast) -> Broadcast:
    """The job as it is now. Its notification is locked first, as a notification's recall does."""
    # Weakly, since the current batch may be about to write a row that points at it.
    Notification.objects.select_for_update(no_key=True).values("pk").get(pk=job.notification_id)
    return Broadcast.objects.with_notification().select_for_update(of=["self"]).get(pk=job.pk)


def possible_commands(job: Broadcast) -> list[str]:
    if job.status == Status.RECALLED:
        return []
    if job.status == Status.DRAFT:
        return ["cancel"]
    is_under_way = job.status in FANNING_OUT or (
        job.status in (Status.COMPLETED, Status.FAILED) and _still_delivers(job)
    )
    is_possible = {
        "pause": is_under_way,
        "resume": job.status in (Status.PAUSED, Status.FAILED),
        "retry-failed": job.status in (Status.RUNNING, Status.COMPLETED, Status.FAILED),
        "cancel": is_under_way or job.status in (Status.PAUSED, Status.FAILED),
        "recall": True,
    }
    return [command for command, possible in is_possible.items() if possible]


def _still_delivers(job: Broadcast) -> bool:
    if job.notification.workflow and has_open_runs(job.notification_id):
        return True
    counts = counts_of([job.notification])[job.notification_id]
    if any(counts[status] for status in UNFINISHED):
        return True
    if not job.instructions["local_time"]:
        return False
    copies = InboxMessage.objects.filter(notification=job.notification_id)
    return copies.filter(sent_at__gt=database_now()).exists()


def _lock_for(job: Broadcast, command: str) -> Broadcast:
    job = locked(job)
    if command not in possible_commands(job):
        state = "completed, and nothing waits" if job.status == Status.COMPLETED else job.status
        raise Conflict(f"Cannot {command} this broadcast: it is {state}.", {"status": job.status})
    audit.record(job.app, f"broadcast.{command.replace('-', '_')}", f"broadcast {job.pk}")
    return job


@transaction.atomic
def pause(job: Broadcast) -> Broadcast:
    job = _lock_for(job, "pause")
    change(job.notification, {"paused_at": database_now()})
    if job.notification.workflow:
        set_paused(job.notification_id, paused=True)
    return change(job, {"status": Status.PAUSED})


@transaction.atomic
def resume(job: Broadcast) -> Broadcast:
    job = _lock_for(job, "resume")
    notification = job.notification
    if notification.paused_at and job.started_at:
        paused_for = database_now() - notification.paused_at
        change(job, {"time_paused": job.time_paused + paused_for})
        if job.test_ends_at and not job.winner:  # The test's mail was held too.
            change(job, {"test_ends_at": job.test_ends_at + paused_for})
    change(notification, {"paused_at": None})
    if notification.workflow:
        set_paused(notification.pk, paused=False)
    wake_after_commit(_queues(job))
    broadcast_resumed.send(Broadcast, job=job)
    return _continue(job)


def _queues(job: Broadcast) -> set[str]:
    if job.notification.workflow:
        return set(OUTSIDE_CHANNELS)  # Each step has channels of its own.
    return {*job.notification.channels, *job.instructions["optional_channels"]} - {"in_app"}


def _continue(job: Broadcast) -> Broadcast:
    if not job.has_rows_to_write:
        return change(job, {"status": Status.COMPLETED})
    now = database_now()
    if job.failed_tries:
        change(job, {"failed_tries": 0, "due_at": now})
    transaction.on_commit(wake)
    is_early = job.started_at is None and job.due_at > now
    return change(job, {"status": Status.SCHEDULED if is_early else Status.RUNNING})


@transaction.atomic
def pick_winner(job: Broadcast, variant: str) -> Broadcast:
    """End its variant test. Fan-out goes over the audience again, for those who have had none."""
    job = locked(job)
    if not job.needs_winner:
        raise Conflict("This broadcast has no variant test under way.", {"status": job.status})
    if variant not in job.instructions["weights"]:
        raise Invalid.field("variant", f"No such variant: {variant!r}.")
    audit.record(job.app, "broadcast.winner", f"broadcast {job.pk}", after={"variant": variant})
    transaction.on_commit(wake)
    now = database_now()
    return change(job, {"winner": variant, "cursor": 0, "test_ends_at": now, "due_at": now})


@transaction.atomic
def cancel(job: Broadcast) -> Broadcast:
    job = _lock_for(job, "cancel")
    change(job.notification, {"cancelled_at": database_now(), "paused_at": None})
    stop_entries([job.notification_id], Reason.CANCELLED)
    if job.notification.workflow:
        cancel_triggers([job.notification_id])
    if job.status != Status.DRAFT:
        broadcast_cancelled.send(Broadcast, app=job.app, notification=job.notification)
    return change(job, {"status": Status.CANCELLED})


@transaction.atomic
def recall(job: Broadcast, reason: str | None = None) -> Recalled:
    job = locked(job)  # First, so that the answer counts the current batch.
    return recall_notification(job.app, job.notification, reason)


def follow_recall(notifications: Sequence[Notification], **_: Any) -> None:
    """A broadcast's notification can also be recalled by its own id, or with its group."""
    if not (ids := [each.pk for each in notifications if each.is_broadcast]):
        return
    jobs = Broadcast.objects.filter(notification__in=ids)
    running = list(jobs.filter(status=Status.RUNNING).values_list("notification", flat=True))
    jobs.update(status=Status.RECALLED)
    if running:  # The update has waited for a batch, whose entries the recall did not see.
        stop_entries(running, Reason.RECALLED)


def retry_failed(job: Broadcast, *, latest_template: bool = False) -> int:
    """Returns how many entries, runs and people get another try. Call it outside a transaction."""
    with transaction.atomic():
        job = _lock_for(job, "retry-failed")
        if latest_template:
            retrying.take_latest(job.notification, _codes_of(job))
        failures = job.failures_to_retry().aggregate(count=Count("pk"), newest=Max("pk"))
        retried: int = failures["count"]
        if retried:
            change(job, {"retry_cursor": failures["newest"] + 1})
        _continue(job)
    notifications = [job.notification_id]
    if job.notification.workflow:
        retried += retry_runs(job.notification_id)
        notifications = failed_messages(job.notification_id)
        for message in _unrendered_messages(job):
            if latest_template:
                retrying.take_latest(message, retrying.codes_of(message))
            retrying.move_unrendered(message, retrying.codes_of(message))
    else:
        retrying.move_unrendered(job.notification, _codes_of(job))
    return retried + retry_entries_of(notifications)


def templates_of(job: Broadcast) -> list[retrying.TemplateUse]:
    """What a retry would render with. A failed run always takes the newest, and is not listed."""
    if not job.notification.workflow:
        return retrying.template_uses(job.notification, _codes_of(job))
    messages = _unrendered_messages(job).order_by("template", "pk").distinct("template")
    return [
        use for each in messages for use in retrying.template_uses(each, retrying.codes_of(each))
    ]


def _codes_of(job: Broadcast) -> retrying.Codes:
    shared = job.request.get("template")
    codes = {
        each["name"]: each.get("template") or (None if each.get("content") else shared)
        for each in job.request.get("variants") or [{"name": ""}]
    }
    return {variant: code for variant, code in codes.items() if code}


def _unrendered_messages(job: Broadcast) -> QuerySet[Notification]:
    failed = retrying.unrendered(Entry.objects.filter(app=job.app_id))
    return Notification.objects.filter(
        parent_broadcast=job.notification_id, pk__in=failed.values("notification")
    )
