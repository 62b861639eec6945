"""Writes decisions to the entry table: many in one statement, each behind its fence."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any, Protocol
from uuid import UUID

from core.sql import Queries, as_json
from core.vocabulary import Durability
from outbox.decisions import Move
from outbox.lanes import LaneKey, lane_rows
from outbox.models import Attempt, Entry, PartReceipt
from outbox.signals import EntryChange, announce_changes
from outbox.states import UNFINISHED

MAX_ERROR_CLASS_LENGTH = 160

queries = Queries(__file__)

# Addresses, and words that look like ids or times. Status codes and IP addresses stay.
_PARTICULARS = re.compile(r"[\w.+-]+@[\w.-]+|\b(?=[\w-]*\d)[\w-]{7,}")


class Movable(Protocol):
    id: int
    lane: LaneKey
    notification_id: int | None
    recipient_id: int | None
    durability: str


class Moves:
    """Gather moves with `add`, then `write` them in the caller's transaction."""

    def __init__(self) -> None:
        self._moves: dict[int, tuple[Movable, str, Move]] = {}
        self._rows: list[dict[str, Any]] = []
        self._lanes: set[LaneKey] = set()

    def add(
        self, entry: Movable, move: Move, was: str, token: UUID | None = None, **facts: Any
    ) -> None:
        """`was` and `token` are what the row must still hold. `facts` are more of its columns."""
        row = {"id": entry.id, "was": was, "token": token, "status": move.status, **facts}
        for name in ("reason", "until", "spends_retry", "starts_ttl", "loses_lease"):
            if value := getattr(move, name):
                row[name] = value
        if move.wait is not None:
            row["wait"] = move.wait
        if move.error is not None:
            row.update(error=move.error, error_class=error_class(move.error))
        if lane := move.lane:
            row.update(lane_id=lane.id, account_id=lane.account_id if lane.pinned else None)
            self._lanes.add(lane)
        self._rows.append(row)
        self._moves[entry.id] = entry, was, move

    def write(self) -> set[int]:
        """Returns the ids that passed the fence."""
        if not self._rows:
            return set()
        moved = queries.column(
            "move", rows=as_json(self._rows), lanes=as_json(lane_rows(self._lanes))
        )
        changes, disposable = [], []
        for entry, was, move in map(self._moves.__getitem__, moved):
            if move.status != was:
                changes.append(_change(entry, move))
            if entry.durability == Durability.NONE and move.status not in UNFINISHED:
                disposable.append(entry.id)
        announce_changes(changes)
        delete_entries(disposable)
        return set(moved)


def delete_entries(ids: Collection[int]) -> None:
    """Remove entries for good, with their attempts and part receipts."""
    if ids:
        Attempt.objects.filter(entry_id__in=ids).delete()
        PartReceipt.objects.filter(entry_id__in=ids).delete()
        Entry.objects.filter(pk__in=ids).delete()


@lru_cache(maxsize=256)
def error_class(error: str) -> str:
    """An error less what differs between entries, so that like errors are counted together."""
    return _PARTICULARS.sub("…", error)[:MAX_ERROR_CLASS_LENGTH]


def _change(entry: Movable, move: Move) -> EntryChange:
    lane = entry.lane
    return EntryChange(
        entry.id,
        lane.app_id,
        lane.kind,
        lane.source,
        entry.notification_id,
        entry.recipient_id,
        lane.channel,
        move.status,
        move.reason,
        getattr(entry, "app", None),
    )
