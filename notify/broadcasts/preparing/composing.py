"""Saves what is being composed in the console, whether or not it is a valid request yet.

`Broadcast.composer` holds:

- `form`: the form's values, as they were left.
- `is_pending`: the form says something that the broadcast does not. Either it is not valid yet, or
  the broadcast is scheduled, and must not go out half edited.
- `blocks`: the block editor's documents, by a digest of the HTML that each was compiled to.
- `audited`: who was last recorded as editing it, and when.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction

from core import audit
from core.db.idempotency import REQUEST_KEY_LIFETIME, fingerprint, once
from core.db.lookups import change, find
from core.db.sql import database_now
from core.errors import Conflict, Invalid, NotifyError
from core.models import App
from core.models.rows import NotificationRow, SnapshotRow
from notify.broadcasts.actions import for_audit, recompose, send_draft
from notify.broadcasts.campaigns import Instructions
from notify.broadcasts.controls import locked
from notify.broadcasts.models import Broadcast, Status
from notify.broadcasts.requests import AudienceScope, BroadcastRequest, IfLate
from notify.pipeline.requests import MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, AttachmentIn
from notify.pipeline.storage import store, store_attachments
from notify.preferences.types import BROADCAST_TYPE

# The form saves every few seconds. One person's saves within this time are one audit record.
AUDIT_INTERVAL = timedelta(minutes=15)
# The form's fields that hold recipients' ids, which erasure has to find.
NAMING_PEOPLE = (
    "people",
    "pasted_people",
    "exclude",
    "pasted_exclude",
    "filter",
    "sender",
    "reader",
)

_NO_INSTRUCTIONS = Instructions(
    inbox=True,
    optional_channels=[],
    accounts={},
    locale=None,
    weights={"": 1},
    local_time=None,
    if_late=IfLate.SEND,
    batch_size=None,
    rate_limit=None,
    event_meaning=None,
)


def start_draft(app: App, key: str) -> Broadcast:
    """An empty draft, for nobody. The same `key` gives the same one, so a save can be repeated."""
    job_id, _ = once(app, "draft", key, dict, lambda: _create_empty(app), REQUEST_KEY_LIFETIME)
    return find(Broadcast.objects.with_notification().filter(app=app), id=job_id)


def _create_empty(app: App) -> int:
    notification = NotificationRow(app_id=app.pk, type=BROADCAST_TYPE, is_broadcast=True)
    now = store([(notification, [SnapshotRow()], [])])
    job = Broadcast.objects.create(
        app=app,
        notification_id=notification.id,
        status=Status.DRAFT,
        request={},
        audience={"scope": AudienceScope.USER_IDS},
        id_lists={"user_ids": [], "exclude": []},
        instructions=_NO_INSTRUCTIONS.model_dump(mode="json"),
        composer={"is_pending": True, "audited": [audit.actor_name(), now.isoformat()]},
        due_at=now,
        created_by=audit.actor_name(),
    )
    audit.record(app, "broadcast.create", f"broadcast {job.pk}", after={"draft": True})
    return job.pk


def revision_of(job: Broadcast) -> str:
    """Changes whenever anyone changes what the composer would show."""
    form = (job.composer or {}).get("form")
    return str(fingerprint(job.app, job.request, job.audience, job.id_lists, form))


def lock_for_editing(job: Broadcast, revision: str | None) -> Broadcast:
    """Call in a transaction. With a `revision`, it refuses to overwrite another's change."""
    job = locked(job)
    if not job.is_editable:
        raise Conflict("This broadcast can no longer be edited.", {"cause": "status"})
    if revision is not None and revision != revision_of(job):
        raise Conflict("This broadcast was changed elsewhere.", {"cause": "revision"})
    return job


def save_form(
    job: Broadcast, form: dict[str, Any], blocks: dict[str, Any], request: BroadcastRequest | None
) -> NotifyError | None:
    """Keeps the form, and makes a locked draft into `request`. Returns why that was refused."""
    kept, now = job.composer or {}, database_now()
    actor, at = kept.get("audited") or ("", now.isoformat())
    if actor != audit.actor_name() or now - datetime.fromisoformat(at) > AUDIT_INTERVAL:
        actor, at = audit.actor_name(), now.isoformat()
        audit.record(job.app, "broadcast.edit", f"broadcast {job.pk}", after={"composer": True})

    refusal, is_pending = None, True
    if request and job.status == Status.DRAFT:
        try:
            with transaction.atomic():
                recompose(job, request.model_copy(update={"draft": True}))
            is_pending = False
        except NotifyError as error:
            refusal = error
            job.refresh_from_db()
    if is_pending:  # The stored request may still need its own blocks.
        blocks = kept.get("blocks", {})
    composer = {"form": form, "is_pending": is_pending, "blocks": blocks, "audited": [actor, at]}
    name = str(form.get("name") or "")[:255] if job.status == Status.DRAFT else job.name
    change(job, {"composer": composer, "name": name})
    return refusal


def finish(job: Broadcast, request: BroadcastRequest, blocks: dict[str, Any]) -> Broadcast:
    """Sends a locked draft, or makes a scheduled broadcast into `request`."""
    if job.status == Status.DRAFT:
        return send_draft(job)
    before, job.composer = for_audit(job), {"blocks": blocks}
    recompose(job, request)
    audit.record(job.app, "broadcast.edit", f"broadcast {job.pk}", before, for_audit(job))
    return job


def forget_form(job: Broadcast) -> None:
    """Takes back the changes to a locked, scheduled broadcast that were never confirmed."""
    if job.status == Status.DRAFT:
        raise Conflict("A draft has no earlier version to go back to.")
    change(job, {"composer": {"blocks": (job.composer or {}).get("blocks", {})}})


def attach(job: Broadcast, file: AttachmentIn) -> None:
    """To a locked draft. `save_form` must follow, as it must after `detach`."""
    _require_draft(job)
    sizes = [len(each.data) for each in job.notification.attachments.all()]
    if len(sizes) >= MAX_ATTACHMENTS or sum(sizes) + len(file.data) > MAX_ATTACHMENT_BYTES:
        most = f"{MAX_ATTACHMENTS} files and {MAX_ATTACHMENT_BYTES >> 20} MiB"
        raise Invalid.field("attachments", f"May be at most {most} in all.")
    store_attachments([(job.notification_id, [file])])


def detach(job: Broadcast, position: int) -> None:
    _require_draft(job)
    files = job.notification.attachments
    files.filter(pk__in=files.order_by("pk").values("pk")[position : position + 1]).delete()


def _require_draft(job: Broadcast) -> None:
    if job.status != Status.DRAFT:
        raise Conflict("Only a draft's attachments can be changed here.")
