"""Takes due entries out of their lanes under a lease."""

import time
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import uuid4

from django.conf import settings

from core.sql import Queries, as_json
from outbox.claimed import ClaimedEntry, Lease
from outbox.lanes import LaneKey
from outbox.policy import policy_of
from outbox.transactions import short_transaction
from outbox.worker.offers import Offer, find_offers
from outbox.worker.rooms import Rooms
from outbox.worker.turns import Turns

# How long an entry that waits for a retry holds back the later ones of its session.
ORDER_HOLD = timedelta(minutes=1)

queries = Queries(__file__)


class Claim(NamedTuple):
    entries: list[ClaimedEntry]
    more_now: bool  # A lane ran dry, and left slots that other lanes could use.
    retry_in: float | None  # A limit held entries back, and may have room after this long.


class Claimer:
    """Keeps its place in each lane of one queue from one claim to the next."""

    def __init__(self, queue: str) -> None:
        self._queue = queue
        self._turns = Turns()
        self._offers: dict[LaneKey, Offer] = {}

    @property
    def has_offers(self) -> bool:
        return bool(self._offers)

    @property
    def has_suspects(self) -> bool:
        return any(lane.isolated for lane in self._offers)

    def look(self) -> None:
        """Find the due lanes afresh, and start again from the head of each."""
        self._offers = {}
        with short_transaction():
            self._offers = find_offers(self._queue)
        self._turns.keep_only(self._offers)

    def claim(self, held: Counter[int | None], suspect_allowed: bool) -> Claim:
        """Fill the free slots. `held` counts, by account, the entries not yet written back."""
        slots = settings.NOTIFY.delivery_slots
        with closing(Rooms(slots, held, suspect_allowed)) as rooms, short_transaction():
            limits = {lane: rooms.limits_of(offer) for lane, offer in self._offers.items()}
            quotas = self._turns.deal(slots - held.total(), limits, rooms.room)
            entries = self._take(quotas, limits, rooms) if quotas else []
        taken = Counter(entry.lane for entry in entries)
        dry = [lane for lane, quota in quotas.items() if taken[lane] < quota]
        for lane in dry:
            del self._offers[lane]
        return Claim(entries, bool(dry) and self.has_offers, rooms.retry_in)

    def _take(
        self, quotas: Counter[LaneKey], limits: Mapping[LaneKey, Sequence[Hashable]], rooms: Rooms
    ) -> list[ClaimedEntry]:
        offers = {lane.id: self._offers[lane] for lane in quotas}
        token, asked_at = uuid4(), time.monotonic()
        rows = queries.rows(
            "claim",
            shares=as_json([_share(offer, quotas[offer.lane]) for offer in offers.values()]),
            channel=next(iter(quotas)).channel,
            token=token,
            order_hold=ORDER_HOLD,
        )
        entries = []
        for due_at, entry_id, lane_id, now, *columns in sorted(rows):
            offer = offers[lane_id]
            entry = _entry(entry_id, offer, Lease(token, now, asked_at), *columns)
            entry.permits = rooms.use(limits[offer.lane])
            entries.append(entry)
            # In a session, the entries that a claim passed over are the next to go.
            if not offer.lane.ordered:
                offer.position = (due_at, entry_id)
        return entries


def _share(offer: Offer, quota: int) -> dict[str, Any]:
    due_at, entry_id = offer.position
    return {
        "lane_id": offer.lane.id,
        "due_at": due_at,
        "id": entry_id,
        "quota": quota,
        "account_id": offer.account_id,
        "lease_seconds": policy_of(offer.app).lease_seconds,
    }


def _entry(entry_id: int, offer: Offer, lease: Lease, *columns: Any) -> ClaimedEntry:
    return ClaimedEntry(
        offer.lane,
        offer.account_id,
        id=entry_id,
        lease=lease,
        app=offer.app,
        account=offer.account,
        probe=offer.probe,
        **dict(zip(_COLUMNS, columns, strict=True)),
    )


_COLUMNS = (
    *("notification_id", "snapshot_id", "recipient_id", "address", "destination", "values"),
    *("key", "type", "durability", "reason", "retry_count", "lost_leases", "failing_for"),
    *("tried", "created_at", "expires_at"),
)
