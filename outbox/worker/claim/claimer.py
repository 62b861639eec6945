"""The claimer: leases due entries from their lanes, with `FOR UPDATE SKIP LOCKED`."""

import time
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import uuid4

import orjson
from django.conf import settings

from channels.attachments import CHANNELS_WITH_FILES
from core.db.sql import Queries, as_json
from outbox.queue.claimed import ClaimedEntry, Lease
from outbox.queue.lanes import LaneKey
from outbox.queue.rate_limiter import Permit
from outbox.queue.transactions import short_transaction
from outbox.retry.policy import policy_of
from outbox.worker.claim import memory
from outbox.worker.claim.fair_scheduler import FairScheduler, LaneLimits
from outbox.worker.claim.load import Load
from outbox.worker.claim.quotas import MAX_CLAIM, Quotas
from outbox.worker.claim.ready_lanes import ReadyLane, find_ready_lanes

# How long an entry that waits for a retry holds back the later ones of its session.
ORDER_HOLD = timedelta(minutes=1)
MEMORY_WAIT_SECONDS = 0.25  # Another drain may give some back, which wakes nobody.

queries = Queries(__file__)


class Claim(NamedTuple):
    entries: list[ClaimedEntry]
    more_now: bool  # It was full, or a lane emptied and left slots that others could use.
    retry_in: float | None  # A limit held entries back, and may allow more after this long.


class _Limits(LaneLimits):
    """Works out a lane's limits when first asked, since a claim may reach few of many lanes."""

    def __init__(
        self, lanes: dict[LaneKey, ReadyLane], quotas: Quotas, caps: dict[LaneKey, int]
    ) -> None:
        self._lanes, self._quotas, self._caps = lanes, quotas, caps
        self._known: dict[LaneKey, list[Hashable]] = {}

    def __getitem__(self, lane: LaneKey) -> list[Hashable]:
        if (limits := self._known.get(lane)) is None:
            limits = self._known[lane] = self._quotas.limits_of(self._lanes[lane])
            if lane in self._caps:
                limits.append(lane)
                self._quotas.capacity[lane] = self._caps[lane]
        return limits

    def __iter__(self) -> Iterator[LaneKey]:
        return iter(self._lanes)

    def __len__(self) -> int:
        return len(self._lanes)


class Claimer:
    """Keeps a cursor in each lane of one queue from one claim to the next."""

    def __init__(self, queue: str) -> None:
        self._queue = queue
        self._scheduler = FairScheduler()
        self._ready_lanes: dict[LaneKey, ReadyLane] = {}
        # For lanes that memory has cut short: weighing hundreds of large entries to take a few
        # would cost more than sending them.
        self._caps: dict[LaneKey, int] = {}

    @property
    def has_ready_lanes(self) -> bool:
        return bool(self._ready_lanes)

    @property
    def has_isolated_lanes(self) -> bool:
        return any(lane.isolated for lane in self._ready_lanes)

    def poll(self) -> None:
        """Find the due lanes afresh, and start again from the head of each."""
        self._ready_lanes = {}
        with short_transaction():
            self._ready_lanes = find_ready_lanes(self._queue)
        self._scheduler.keep_only(self._ready_lanes)
        self._caps = {lane: cap for lane, cap in self._caps.items() if lane in self._ready_lanes}

    def claim(self, load: Load, may_isolate: bool) -> Claim:
        """Fill the free slots, as far as each limit allows."""
        slots = settings.NOTIFY.delivery_slots
        quotas = Quotas(slots, load, may_isolate, self._ready_lanes.values())
        with load.memory.reserve() as budget:
            with closing(quotas), short_transaction():
                limits = _Limits(self._ready_lanes, quotas, self._caps)
                free = min(slots - load.total, MAX_CLAIM)
                shares = self._scheduler.allocate(free, limits, quotas.capacity)
                entries, cut = self._take(shares, limits, quotas, load.memory, budget)
            load.memory.add(entries)
        taken = Counter(entry.lane for entry in entries)
        emptied = [
            lane for lane, quota in shares.items() if taken[lane] < quota and lane not in cut
        ]
        for lane in emptied:
            del self._ready_lanes[lane]
        capped = {lane for lane, cap in self._caps.items() if taken[lane] == cap}
        self._caps |= {lane: 2 * taken[lane] + 1 for lane in capped | cut}
        more_now = bool(emptied or capped) or len(entries) == MAX_CLAIM
        retry_in = min(quotas.retry_in or 1, MEMORY_WAIT_SECONDS) if cut else quotas.retry_in
        return Claim(entries, more_now and self.has_ready_lanes, retry_in)

    def _take(
        self,
        shares: Counter[LaneKey],
        limits: LaneLimits,
        quotas: Quotas,
        held: memory.Memory,
        budget: int,
    ) -> tuple[list[ClaimedEntry], set[LaneKey]]:
        """The leased entries, and the lanes whose next entry did not fit in memory."""
        if not shares:
            return [], set()
        channel = next(iter(shares)).channel
        ready_lanes = {lane.id: self._ready_lanes[lane] for lane in shares}
        token, asked_at = uuid4(), time.monotonic()
        [(now, rows, cut)] = queries.rows(
            "claim",
            shares=as_json(
                [
                    _share(ready, shares[ready.lane], turn, held)
                    for turn, ready in enumerate(ready_lanes.values())
                ]
            ),
            channel=channel,
            sends_files=channel in CHANNELS_WITH_FILES,
            budget=budget,
            light=memory.LIGHT,
            max_weight=memory.MAX_WEIGHT,
            text_copies=memory.TEXT_COPIES,
            file_copies=memory.FILE_COPIES,
            token=token,
            order_hold=ORDER_HOLD,
        )
        lease, entries = Lease(token, now, asked_at), []
        for row in orjson.loads(rows or "[]"):
            ready = ready_lanes[row["lane_id"]]
            entries.append(_entry(row, ready, lease, quotas.use(limits[ready.lane])))
            # In a session, the entries that a claim passed over are the next to go.
            if not ready.lane.ordered:
                ready.position = (row["due_at"], row["id"])
        return entries, {ready_lanes[lane_id].lane for lane_id in cut}


def _share(ready: ReadyLane, quota: int, turn: int, held: memory.Memory) -> dict[str, Any]:
    due_at, entry_id = ready.position
    return {
        "lane_id": ready.lane.id,
        "due_at": due_at,
        "id": entry_id,
        "quota": quota,
        "turn": turn,
        "host": ready.lane.host,
        "room": held.room_for(ready.owner),
        "holds_any": held.holds_any(ready.owner),
        "account_id": ready.account_id,
        "lease_seconds": policy_of(ready.app).lease_seconds,
    }


def _entry(
    row: dict[str, Any], ready: ReadyLane, lease: Lease, permits: list[Permit]
) -> ClaimedEntry:
    # Spelled out, since `**row` is several times slower with keys that were read from JSON.
    return ClaimedEntry(
        ready.lane,
        ready.account_id,
        lease=lease,
        app=ready.app,
        account=ready.account,
        probe=ready.probe_turn is not None,
        permits=permits,
        created_at=datetime.fromisoformat(row["created_at"]),
        expires_at=row["expires_at"] and datetime.fromisoformat(row["expires_at"]),
        id=row["id"],
        notification_id=row["notification_id"],
        snapshot_id=row["snapshot_id"],
        recipient_id=row["recipient_id"],
        external_id=row["external_id"],
        address=row["address"],
        destination=row["destination"],
        values=row["values"],
        key=row["key"],
        type=row["type"],
        durability=row["durability"],
        reason=row["reason"],
        retry_count=row["retry_count"],
        lost_leases=row["lost_leases"],
        tried=row["tried"],
        failing_for=row["failing_for"],
        waited=row["waited"],
        weight=row["weight"],
    )
