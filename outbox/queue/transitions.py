"""Writes state transitions in bulk, each only if its entry's status and lease are unchanged."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any, Protocol
from uuid import UUID

from core.db.deletion import delete_rows, id_set
from core.db.sql import Queries, as_json
from core.vocabulary import Durability
from outbox.models import Attempt, Entry, PartReceipt
from outbox.queue.lanes import LaneKey, lane_rows
from outbox.queue.states import UNFINISHED
from outbox.retry.rules import Transition
from outbox.signals import EntryChange, announce_changes

MAX_ERROR_CLASS_LENGTH = 160

queries = Queries(__file__)

# Addresses, and words that look like ids or times. Status codes and IP addresses stay.
_PARTICULARS = re.compile(r"[\w.+-]+@[\w.-]+|\b(?=[\w-]*\d)[\w-]{7,}")


class TransitionTarget(Protocol):
    id: int
    lane: LaneKey
    notification_id: int | None
    recipient_id: int | None
    durability: str


class Transitions:
    """Gather transitions with `add`, then `write` them in the caller's transaction."""

    def __init__(self) -> None:
        self._transitions: dict[int, tuple[TransitionTarget, str, Transition]] = {}
        self._rows: list[dict[str, Any]] = []
        self._lanes: set[LaneKey] = set()

    def add(
        self,
        entry: TransitionTarget,
        transition: Transition,
        was: str,
        token: UUID | None = None,
        **columns: Any,
    ) -> None:
        """`was` and `token` are what the row must still hold. `columns` are also written."""
        row = {"id": entry.id, "was": was, "token": token, "status": transition.status, **columns}
        for name in ("reason", "until", "spends_retry", "starts_ttl", "loses_lease"):
            if value := getattr(transition, name):
                row[name] = value
        if transition.wait is not None:
            row["wait"] = transition.wait
        if transition.error is not None:
            row.update(error=transition.error, error_class=error_class(transition.error))
        if lane := transition.lane:
            row.update(lane_id=lane.id, account_id=lane.account_id if lane.pinned else None)
            self._lanes.add(lane)
        self._rows.append(row)
        self._transitions[entry.id] = entry, was, transition

    def write(self) -> set[int]:
        """Returns the ids of the entries that still had the expected status and lease."""
        if not self._rows:
            return set()
        saved = queries.column(
            "apply_transitions", rows=as_json(self._rows), lanes=as_json(lane_rows(self._lanes))
        )
        changes, disposable = [], []
        for entry, was, transition in map(self._transitions.__getitem__, saved):
            if transition.status != was:
                changes.append(_change(entry, transition))
            if entry.durability == Durability.NONE and transition.status not in UNFINISHED:
                disposable.append(entry.id)
        announce_changes(changes)
        delete_entries(disposable)
        return set(saved)


def delete_entries(ids: Collection[int]) -> None:
    """Remove entries for good, with their attempts and part receipts."""
    if ids:
        gone = id_set(ids)
        delete_rows(Attempt.objects.filter(entry_id__in=gone))
        delete_rows(PartReceipt.objects.filter(entry_id__in=gone))
        delete_rows(Entry.objects.filter(pk__in=gone))


@lru_cache(maxsize=256)
def error_class(error: str) -> str:
    """The error without addresses, ids and times, so that similar ones count together."""
    return _PARTICULARS.sub("…", error)[:MAX_ERROR_CLASS_LENGTH]


def _change(entry: TransitionTarget, transition: Transition) -> EntryChange:
    lane = entry.lane
    return EntryChange(
        entry.id,
        lane.app_id,
        lane.kind,
        lane.source,
        entry.notification_id,
        entry.recipient_id,
        lane.channel,
        transition.status,
        transition.reason,
        getattr(entry, "app", None),
    )
