"""Accepts, edits and copies a broadcast, and sends a draft. None writes a recipient's row."""

import re
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple
from uuid import uuid4

from django.db import OperationalError, transaction

from core import audit
from core.db.idempotency import HEADER, once
from core.db.lookups import change as update
from core.db.lookups import find
from core.db.rows import changed_columns
from core.db.sql import database_now, time_limit
from core.errors import Conflict, Invalid
from core.models import App, Attachment, Notification, Snapshot
from core.schemas import parse
from notify.broadcasts.audience.pagers import last_recipient_id, pager_for
from notify.broadcasts.campaigns import Campaign
from notify.broadcasts.controls import locked
from notify.broadcasts.models import Broadcast, Status
from notify.broadcasts.preparing.checks import check_archive
from notify.broadcasts.requests import BroadcastChange, BroadcastRequest
from notify.broadcasts.wakeups import wake
from notify.pipeline.storage import store, store_attachments
from notify.preferences.types import record_use, register_types
from notify.tenants.first_use import ensure_tenants
from notify.workflows.definitions.active import active_workflow
from notify.workflows.triggers import store_triggers
from outbox.models import Pace

# The answer tells the audience's size only if counting takes no longer than this.
COUNTING_SECONDS = 0.1

_ID_LISTS = {"user_ids", "exclude"}
_NOT_KEPT = {"audience", "attachments", "dry_run", "draft"}
# They were meant for one sending. With its `event_id`, a copy would skip everyone as a duplicate.
_NOT_COPIED = ("command_id", "event_id", "send_at", "local_time", "expires_at")
_SOURCES = {"content", "template", "workflow"}
_COPY_MARK = re.compile(r" \(copy( \d+)?\)$")


class Created(NamedTuple):
    job: Broadcast
    is_repeat: bool


def create_broadcast(
    app: App, request: BroadcastRequest, idempotency_key: str | None = None
) -> Created:
    """May be called inside a transaction. A `command_id` is remembered for good."""
    is_repeat = False

    def create_once_per_command() -> int:
        nonlocal is_repeat
        job_id, is_repeat = once(
            app,
            "command_id",
            request.command_id,
            request.meaning,
            lambda: _create(app, request),
            None,
        )
        return int(job_id)

    job_id, key_was_used = once(
        app, HEADER, idempotency_key, request.meaning, create_once_per_command
    )
    job = find(Broadcast.objects.with_notification().filter(app=app), id=job_id)
    return Created(job, is_repeat or key_was_used)


def _create(app: App, request: BroadcastRequest) -> int:
    campaign = Campaign.compose(app, request)
    notification = campaign.plan.notification
    with transaction.atomic():
        now = store([(notification, campaign.snapshots, request.attachments)])
        job = Broadcast(app=app, notification_id=notification.id, created_by=audit.actor_name())
        _schedule(job, request, campaign, now)
        audit.record(app, "broadcast.create", f"broadcast {job.pk}", after=for_audit(job))
    return job.pk


@transaction.atomic
def edit_broadcast(job: Broadcast, change: BroadcastChange) -> Broadcast:
    """Compose it anew, so that it also takes up its template's current version."""
    job = locked(job)
    if not job.is_editable:
        if change.model_fields_set == {"archive"}:
            return set_archive(job, change.archive)
        raise Conflict(
            f"Only a draft or a scheduled broadcast can be edited; this one is {job.status}."
        )
    before = for_audit(job)
    job.composer = _blocks_only(job)
    recompose(job, request_of(job, change.given() | {"draft": job.status == Status.DRAFT}))
    after = for_audit(job) | {"fields": sorted(change.model_fields_set)}
    audit.record(job.app, "broadcast.edit", f"broadcast {job.pk}", before, after)
    return job


@transaction.atomic
def send_draft(job: Broadcast) -> Broadcast:
    """It is checked again, and starts now unless its own time is still to come."""
    job = locked(job)
    if job.status != Status.DRAFT:
        raise Conflict(f"Only a draft can be sent; this one is {job.status}.")
    _require_finished(job)
    job.composer = _blocks_only(job)
    request, now = request_of(job, {}), database_now()
    if request.expires_at and request.expires_at <= now:
        raise Invalid.field("expires_at", "Has passed while the broadcast was a draft.")
    if request.send_at and request.send_at <= now:
        request = request_of(job, {"send_at": None})
    recompose(job, request)
    if not (request.send_at or request.local_time):
        update(job.notification, {"send_at": now})  # Its age counts from here.
    audit.record(job.app, "broadcast.send", f"broadcast {job.pk}", after=for_audit(job))
    return job


@transaction.atomic
def copy_broadcast(job: Broadcast) -> Broadcast:
    """A new draft with the same audience and message."""
    if job.status == Status.DRAFT:
        _require_finished(job)
    own = {"draft": True, "name": _name_of_copy(job)}
    copy = create_broadcast(job.app, request_of(job, dict.fromkeys(_NOT_COPIED) | own)).job
    return update(copy, {"composer": _blocks_only(job)})


def _name_of_copy(job: Broadcast) -> str | None:
    if not job.name:
        return None
    stem = _COPY_MARK.sub("", job.name)[:240]
    alike = Broadcast.objects.filter(app=job.app_id, name__startswith=stem)
    taken = set(alike.values_list("name", flat=True))
    names = (f"{stem} (copy {n})" if n > 1 else f"{stem} (copy)" for n in count(1))
    return next(name for name in names if name not in taken)


def _require_finished(job: Broadcast) -> None:
    if (job.composer or {}).get("is_pending"):
        raise Conflict("The draft has unfinished changes. Finish them in the console first.")


def _blocks_only(job: Broadcast) -> dict[str, Any] | None:
    """Less the composer's form, which would hide a change that was made elsewhere."""
    blocks = (job.composer or {}).get("blocks")
    return {"blocks": blocks} if blocks else None


@transaction.atomic
def set_archive(job: Broadcast, archive: bool) -> Broadcast:
    """For one that has started."""
    job = locked(job)
    fields: dict[str, Any] = {"archive": archive, "request": job.request | {"archive": archive}}
    if archive:
        check_archive(request_of(job, {}), Campaign.of(job).snapshots, job.app.locale)
        fields["view_key"] = job.view_key or uuid4()
        fields["published_at"] = job.published_at or job.started_at
    audit.record(job.app, "broadcast.edit", f"broadcast {job.pk}", after={"archive": archive})
    return update(job, fields)


def recompose(job: Broadcast, request: BroadcastRequest) -> None:
    old, campaign = job.notification, Campaign.compose(job.app, request, job.view_key)

    notification = campaign.plan.notification
    ensure_tenants(job.app_id, [notification.tenant])
    record_use(job.app, notification)
    notification.id, notification.paused_at = old.pk, old.paused_at
    columns = changed_columns(Notification, notification)
    job.notification = Notification(pk=old.pk, created_at=old.created_at, **columns)
    job.notification.save(force_update=True)
    old.snapshots.all().delete()
    old.attachments.all().delete()
    Snapshot.objects.bulk_create(
        Snapshot(notification=old, **changed_columns(Snapshot, each)) for each in campaign.snapshots
    )
    store_attachments([(old.pk, request.attachments)])

    _schedule(job, request, campaign, database_now())


def request_of(job: Broadcast, given: dict[str, Any]) -> BroadcastRequest:
    """What it was asked to be, with `given` laid over that."""
    fields = job.request | {
        "audience": job.audience | job.id_lists,
        "attachments": attachments_of(job),
    }
    if any(given.get(name) for name in _SOURCES):  # Each of these replaces the others.
        fields = {name: value for name, value in fields.items() if name not in _SOURCES}
    # A null clears a field, except that a null `layout` is a choice.
    kept = {k: v for k, v in (fields | given).items() if v is not None or k == "layout"}
    return parse(BroadcastRequest, kept)


def attachments_of(job: Broadcast) -> list[dict[str, Any]]:
    return [
        {"filename": file.filename, "content_type": file.content_type}
        | {"data": bytes(file.data), "content_id": file.content_id or None}
        for file in Attachment.objects.filter(notification=job.notification).order_by("pk")
    ]


def _schedule(job: Broadcast, request: BroadcastRequest, campaign: Campaign, now: datetime) -> None:
    notification, audience = campaign.plan.notification, request.audience
    register_types(job.app, [(notification, True)])
    if request.workflow:
        store_triggers([(notification, active_workflow(job.app, request.workflow), request)])
    Pace.objects.filter(notification=notification.id).delete()
    if request.rate_limit:
        Pace.objects.create(notification_id=notification.id, **dict(request.rate_limit))

    job.name = request.name or ""
    job.request = request.model_dump(mode="json", exclude_unset=True, exclude=_NOT_KEPT)
    job.audience = audience.model_dump(mode="json", exclude_none=True, exclude=_ID_LISTS)
    job.id_lists = audience.model_dump(exclude_none=True, include=_ID_LISTS)
    job.instructions = campaign.instructions.model_dump(mode="json")
    job.due_at = request.starts_at(now)
    job.last_recipient_id = job.total_count = None
    job.archive, job.view_key = request.archive, campaign.view_key
    if request.draft:
        job.status = Status.DRAFT
    elif notification.paused_at or job.due_at > now:
        job.status = Status.PAUSED if notification.paused_at else Status.SCHEDULED
    else:
        job.status, job.last_recipient_id = Status.RUNNING, last_recipient_id(job.app)
        job.total_count = _count_if_quick(job, request)
        transaction.on_commit(wake)
    job.save()


def _count_if_quick(job: Broadcast, request: BroadcastRequest) -> int | None:
    try:
        # A count that ends just at the limit may have its rollback cancelled instead. The outer
        # savepoint then rolls back both.
        with transaction.atomic(), time_limit(COUNTING_SECONDS):
            size = pager_for(job.app_id, request.audience, job.last_recipient_id or 0).count()
            transaction.set_rollback(True)  # Else the limit would outlive this block.
    except OperationalError:
        return None
    return size


def for_audit(job: Broadcast) -> dict[str, Any]:
    return {"name": job.name, "scope": job.audience["scope"], "due_at": job.due_at.isoformat()}
