"""Withdraws a deleted tenant's notifications, and then deletes them with all their rows."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce, Now

from channels.models import CapturedMessage
from core.models import AuditRecord, Notification, Tenant
from inbox import announcements
from inbox.models import InboxMessage, SeenMark
from notify.broadcasts.models import Broadcast, RecipientOutcome, Status
from notify.privacy.notifications import delete_notifications
from notify.segments.models import Activity
from notify.sending.models import FanOut, Omission
from notify.workflows.controls import stop_runs
from notify.workflows.models import OpenDigest, Run, StepMessage
from outbox.maintenance.cancellation import stop_entries
from outbox.models import Entry, Refusal
from outbox.queue.states import Reason
from outbox.queue.transitions import delete_entries

NOTIFICATIONS_AT_ONCE = 500
ROWS_AT_ONCE = 2000


class HeldByWorker(Exception):
    """Only entries that a worker holds are left. It may still write their outcomes."""

    def __init__(self, resume_at: str) -> None:
        self.resume_at = resume_at


def notifications_in(tenant: Tenant) -> QuerySet[Notification]:
    """By `notification_tenant`."""
    return Notification.objects.filter(app=tenant.app_id, tenant=tenant.external_id).order_by("pk")


def withdraw_some(tenant: Tenant, after: str) -> str | None:
    """Hide them and stop their work. Unlike a recall, this tells no provider and no subscriber."""
    rest = notifications_in(tenant).filter(pk__gt=int(after or 0)).select_for_update(no_key=True)
    if not (ids := list(rest.values_list("pk", flat=True)[:NOTIFICATIONS_AT_ONCE])):
        return None
    Notification.objects.filter(pk__in=ids).update(
        recalled_at=Coalesce("recalled_at", Now()), deleted_at=Now()
    )
    # Each of these two waits for the batch that a worker is writing.
    Broadcast.objects.filter(notification__in=ids).update(status=Status.RECALLED)
    gathering = Run.objects.filter(trigger__in=ids, digest_key__isnull=False)
    digests = set(filter(None, gathering.values_list("digest_key", flat=True)[:ROWS_AT_ONCE]))
    stop_runs(ids)
    delete_batch(OpenDigest.objects.filter(pk__in=digests).select_for_update(skip_locked=True))
    stop_entries(ids, Reason.ERASED)
    announcements.recalled(tenant.app_id, ids)
    return str(ids[-1])


def delete_some(tenant: Tenant, before: str) -> str | None:
    """Newest first, so a workflow's messages go before their broadcast, whose lanes they use.

    One with an entry that a worker holds is passed over, and met again in another pass.
    """
    everything = notifications_in(tenant)
    rest = everything.filter(pk__lt=int(before)) if before else everything
    if not (ids := list(rest.reverse().values_list("pk", flat=True)[:NOTIFICATIONS_AT_ONCE])):
        return "" if everything.exists() else None
    if _delete_rows_of(tenant, ids) >= ROWS_AT_ONCE:
        return before
    held = set(Entry.objects.filter(notification__in=ids).values_list("notification", flat=True))
    staying = everything.filter(Q(pk__in=held) | Q(pk__gt=ids[0]))
    if gone := set(ids) - held - set(staying.values_list("parent_broadcast", flat=True)):
        _delete_with_their_traces(tenant, gone)
    elif not rest.filter(pk__lt=ids[-1]).exists():
        raise HeldByWorker(resume_at="")
    return str(ids[-1])


def delete_some_activity(tenant: Tenant, position: str) -> str | None:
    own = Q(app=tenant.app_id, tenant=tenant.external_id)
    deleted = delete_batch(Activity.objects.filter(own)) + delete_batch(
        SeenMark.objects.filter(own)
    )
    return "" if deleted else None


def delete_unleased(entries: QuerySet[Entry]) -> int:
    free = entries.filter(lease_token=None).select_for_update(skip_locked=True)
    ids = list(free.values_list("pk", flat=True)[:ROWS_AT_ONCE])
    Refusal.objects.filter(entry__in=ids).delete()
    delete_entries(ids)
    return len(ids)


def _delete_rows_of(tenant: Tenant, ids: Collection[int]) -> int:
    """One batch from each table. Returns the largest."""
    copies = InboxMessage.objects.filter(notification__in=ids)
    readers = dict(copies.values_list("pk", "recipient")[:ROWS_AT_ONCE])
    copies.filter(pk__in=readers).delete()
    for reader in set(readers.values()):  # A stream may have come too late for the recall.
        announcements.changed(tenant.app_id, reader, announcements.Change.RELOAD, [])
    return max(
        len(readers),
        delete_unleased(Entry.objects.filter(notification__in=ids)),
        delete_batch(CapturedMessage.objects.filter(notification_id__in=ids)),
        delete_batch(Omission.objects.filter(notification__in=ids)),
        delete_batch(FanOut.objects.filter(pk__in=ids)),
        delete_batch(Run.objects.filter(trigger__in=ids)),
        delete_batch(StepMessage.objects.filter(trigger__in=ids)),
        delete_batch(RecipientOutcome.objects.filter(broadcast__notification__in=ids)),
    )


def _delete_with_their_traces(tenant: Tenant, ids: Collection[int]) -> None:
    CapturedMessage.objects.filter(notification_id__in=ids).delete()  # Of a send that just ended.
    jobs = Broadcast.objects.filter(notification__in=ids).values_list("pk", flat=True)
    if subjects := [f"broadcast {pk}" for pk in jobs]:  # Their records quote their names.
        records = AuditRecord.objects.filter(app=tenant.app_id, subject__in=subjects)
        records.update(before=None, after=None)
    delete_notifications(ids)


def delete_batch(rows: QuerySet[Any]) -> int:
    keys = list(rows.values_list("pk", flat=True)[:ROWS_AT_ONCE])
    rows.model._base_manager.filter(pk__in=keys).delete()
    return len(keys)
