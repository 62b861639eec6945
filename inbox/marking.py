"""Marks messages read or seen, under row locks, together with their tallies and announcements."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import BigIntegerField, Case, Exists, OuterRef, When
from django.db.models.functions import Coalesce, Now

from core.db.sql import Queries
from core.models import App, Recipient
from inbox import announcements
from inbox.announcements import Change
from inbox.models import UNREAD, InboxMessage, MessageQuerySet, SeenMark
from inbox.signals import Read, messages_read
from inbox.stats import TallyKey, tally_marks

queries = Queries(__file__)

# `Notification.broadcast_pk`, for a message.
_BROADCAST_PK = Case(
    When(notification__is_broadcast=True, then="notification_id"),
    default="notification__parent_broadcast_id",
    output_field=BigIntegerField(),
)


class _Locked(NamedTuple):
    message: Read
    tenant: str
    read_at: datetime | None
    seen_at: datetime | None


@transaction.atomic(savepoint=False)
def set_read(
    app: App, owner: Recipient, rows: MessageQuerySet, *, read: bool, at: datetime | None = None
) -> int:
    """Returns how many changed. `at` is the time of a read, by default now."""
    if not (changed := _lock(rows.filter(read_at__isnull=read))):
        return 0
    if not read and see_behind_marks(owner, _rows(changed)):
        changed = _lock(_rows(changed))
    _rows(changed).update(read_at=(at or Now()) if read else None)
    step = 1 if read else -1
    seen = [each for each in changed if each.seen_at]
    tally_marks(owner.pk, _deltas(changed, step), _deltas(seen, -step))
    if read:
        reads = [each.message for each in changed]
        messages_read.send(InboxMessage, app=app, recipient=owner, reads=reads)
    _announce(owner, Change.READ if read else Change.UNREAD, changed)
    return len(changed)


@transaction.atomic(savepoint=False)
def see_all(owner: Recipient, rows: MessageQuerySet, before: datetime) -> int:
    """`rows` must be whole inboxes of tenants, since each tenant's `SeenMark` moves past them."""
    changed = _set_seen(owner, rows.filter(UNREAD, visible_at__lt=before), seen=True)
    if tenants := {each.tenant for each in changed}:
        marks = {"app_id": owner.app_id, "recipient_id": owner.pk, "tenants": list(tenants)}
        queries.execute("advance_seen_marks", **marks, seen_before=before)
    _announce(owner, Change.SEEN, changed)
    return len(changed)


@transaction.atomic(savepoint=False)
def see_behind_marks(owner: Recipient, rows: MessageQuerySet) -> int:
    """For rows that return to the unread count: it takes those behind a `SeenMark` as seen."""
    later = SeenMark.objects.filter(
        recipient=owner.pk, tenant=OuterRef("tenant"), seen_before__gt=OuterRef("visible_at")
    )
    return len(_set_seen(owner, rows.filter(Exists(later), muted=False), seen=True))


def unsee(owner: Recipient, rows: MessageQuerySet) -> None:
    """Only for rows that will appear anew, ahead of every `SeenMark`. Needs a transaction."""
    _set_seen(owner, rows, seen=False)


def _set_seen(owner: Recipient, rows: MessageQuerySet, *, seen: bool) -> list[_Locked]:
    if changed := _lock(rows.filter(seen_at__isnull=seen)):
        _rows(changed).update(seen_at=Coalesce("read_at", Now()) if seen else None)
        unread = [each for each in changed if not each.read_at]
        tally_marks(owner.pk, {}, _deltas(unread, 1 if seen else -1))
    return changed


def _lock(rows: MessageQuerySet) -> list[_Locked]:
    # The lock makes one of two racing calls find nothing to do, so a change is counted once.
    locked = rows.select_for_update(of=["self"]).order_by("visible_at", "id")
    columns = ("pk", "notification_id", "snapshot_id", _BROADCAST_PK, "notification__type")
    found = locked.values_list("tenant", "read_at", "seen_at", *columns)
    return [_Locked(Read(*row), tenant, read, seen) for tenant, read, seen, *row in found]


def _rows(locked: Sequence[_Locked]) -> MessageQuerySet:
    return InboxMessage.objects.filter(pk__in=[each.message.message_id for each in locked])


def _deltas(changed: Sequence[_Locked], step: int) -> Counter[TallyKey]:
    deltas = Counter[TallyKey]()
    for message, *_ in changed:
        if message.broadcast_pk:
            deltas[message.broadcast_pk, message.snapshot_id] += step
    return deltas


def _announce(owner: Recipient, change: Change, changed: Sequence[_Locked]) -> None:
    ids_by_tenant = defaultdict(list)
    for each in changed:
        ids_by_tenant[each.tenant].append(each.message.message_id)
    for tenant, ids in ids_by_tenant.items():
        announcements.changed(owner.app_id, owner.pk, change, ids, tenant)
