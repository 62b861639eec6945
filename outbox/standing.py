"""Reads entries that nobody holds, or whose holder is gone, so that a rule can move them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from core.outages import is_outage
from outbox.decisions import Move, Standing
from outbox.lanes import LaneKey
from outbox.models import Entry
from outbox.moves import Moves
from outbox.states import Status
from outbox.wake import wake_after_commit

BATCH = 1000

logger = logging.getLogger(__name__)

_LANE_COLUMNS = [f"lane__{name}" for name in LaneKey._fields]


@dataclass(slots=True, kw_only=True)
class StoredEntry(Standing):
    id: int
    notification_id: int | None
    recipient_id: int | None
    durability: str
    status: str
    reason: str
    lease_token: UUID | None

    def move(self, moves: Moves, move: Move, **facts: Any) -> None:
        moves.add(self, move, self.status, self.lease_token, **facts)


_COLUMNS = [
    field.name for field in fields(StoredEntry) if field.name not in ("lane", "failing_for")
]


def lock(entries: QuerySet[Entry], limit: int = BATCH) -> list[StoredEntry]:
    """Lock a batch in the caller's transaction, skipping rows that others hold."""
    rows = entries.select_for_update(skip_locked=True, of=["self"]).values_list(
        Now() - F("first_failed_at"), *_COLUMNS, *_LANE_COLUMNS
    )
    return [
        StoredEntry(
            lane=LaneKey(*columns[len(_COLUMNS) :]),
            failing_for=failing_for.total_seconds() if failing_for else 0.0,
            **dict(zip(_COLUMNS, columns, strict=False)),
        )
        for failing_for, *columns in rows[:limit]
    ]


def move_all(
    entries: Sequence[StoredEntry], decide: Callable[[StoredEntry], Move], **facts: Any
) -> int:
    """Move locked entries, and wake the queues of those that are pending again.

    An entry that cannot be moved is logged and holds up no other. Returns how many moved.
    """
    try:
        with transaction.atomic():
            moves, queues = Moves(), set()
            for entry in entries:
                move = decide(entry)
                entry.move(moves, move, **facts)
                if move.status == Status.PENDING:
                    queues.add(entry.lane.queue)
            wake_after_commit(queues)
            return len(moves.write())
    except Exception as error:
        if is_outage(error):
            raise
        if len(entries) > 1:
            return sum(move_all([entry], decide, **facts) for entry in entries)
        logger.exception("Entry %s could not be moved.", entries[0].id)
        return 0
