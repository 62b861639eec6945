"""How many inbox copies a notification has, and how many of them are seen and read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db.models import Count, F, Sum

from core.db.sql import Queries, as_json
from core.models import Notification
from core.models.rows import AnyNotification
from inbox.models import SEEN, BroadcastTally, InboxMessage

FAN_OUT_SLOT = 0
READER_SLOTS = 16

queries = Queries(__file__)

# A notification's id, and a snapshot's.
TallyKey = tuple[int, int]


class Counts(NamedTuple):
    inbox: int = 0
    read: int = 0
    seen: int = 0  # Those that are read too.


def counts_of(notifications: Sequence[AnyNotification]) -> dict[int, Counts]:
    """By notification id, whether or not the copies are still shown."""
    broadcasts = [each.id for each in notifications if each.is_broadcast]
    sends = [each.id for each in notifications if not each.is_broadcast]
    found = _grouped("notification", sends, broadcasts)
    return {each.id: found.get(each.id, Counts()) for each in notifications}


def counts_by_variant(broadcast: Notification) -> dict[str, Counts]:
    return _grouped("snapshot__variant", [], [broadcast.pk])


def _grouped(key: str, sends: list[int], broadcasts: list[int]) -> dict:
    copies = InboxMessage.objects.filter(notification__in=sends).values_list(key)
    tallies = BroadcastTally.objects.filter(notification__in=broadcasts).values_list(key)
    rows = [
        *copies.annotate(Count("pk"), Count("read_at"), seen=Count("pk", filter=SEEN)),
        *tallies.annotate(Sum("copies"), Sum("reads"), seen=Sum(F("reads") + F("seen_unread"))),
    ]
    return {group: Counts(*counts) for group, *counts in rows}


def tally_copies(copies: Mapping[TallyKey, int]) -> None:
    _add(FAN_OUT_SLOT, [(*key, count, 0, 0) for key, count in copies.items()])


def tally_marks(
    recipient_id: int, reads: Mapping[TallyKey, int], seen_unread: Mapping[TallyKey, int]
) -> None:
    """Adds the differences that one person's marking made."""
    deltas = [
        (*key, 0, reads.get(key, 0), seen_unread.get(key, 0)) for key in {*reads, *seen_unread}
    ]
    _add(1 + recipient_id % READER_SLOTS, deltas)


def _add(slot: int, deltas: list[tuple[int, int, int, int, int]]) -> None:
    columns = ("notification_id", "snapshot_id", "copies", "reads", "seen_unread")
    if rows := [dict(zip(columns, delta, strict=True)) for delta in deltas]:
        queries.execute("add_to_tallies", slot=slot, rows=as_json(rows))
