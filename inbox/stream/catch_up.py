"""Reads what a batch of streams has not yet been sent. This is sync code, for a worker thread."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models.functions import Now

from core.db.sql import Queries, as_json
from core.redis.presence import set_presence
from inbox import models
from inbox.api.schemas import InboxMessageOut
from inbox.models import LONGEST_COMMIT, NEVER, InboxMessage
from inbox.presenters import present
from inbox.selectors import NOBODY
from inbox.stream import events
from inbox.unread import Unread, unread_groups

# Each poll starts this far before the last one ended.
OVERLAP = LONGEST_COMMIT
MESSAGES_PER_ROUND = 50

queries = Queries(models.__file__)

# A message's `visible_at` and id. A snoozed one returns under a new time, so it arrives again.
Arrival = tuple[datetime, int]


@dataclass(frozen=True, slots=True)
class Position:
    """How far one stream has come."""

    app_id: int
    external_id: str
    since: datetime | None  # None until the first poll of a stream that does not resume.
    tenant: str = ""
    recipient_id: int = NOBODY
    seen: Collection[Arrival] = ()  # Those within the overlap.
    unread: Unread | None = None


class Progress(NamedTuple):
    position: Position
    events: bytes
    # Seconds until time alone changes the inbox; 0 while a backlog is being sent.
    next_poll: float


class _Poll(NamedTuple):
    recipient_id: int
    now: datetime
    ids: list[int]
    times: list[datetime]
    next_due: datetime | None

    def unsent(self, position: Position) -> list[Arrival]:
        if position.since is None:
            return []
        return sorted(set(zip(self.times, self.ids, strict=True)).difference(position.seen))


def catch_up(positions: Sequence[Position]) -> list[Progress]:
    """Two queries for the whole batch, and three more when any message is new."""
    streams = as_json([_parameters(number, position) for number, position in enumerate(positions)])
    polls = [_Poll(*row) for row in queries.rows("find_arrivals", streams=streams, overlap=OVERLAP)]

    groups = unread_groups({poll.recipient_id for poll in polls})

    pairs = list(zip(positions, polls, strict=True))
    new_ids = {id_ for position, poll in pairs for _, id_ in poll.unsent(position)}
    rows = list(InboxMessage.objects.current().filter(pk__in=new_ids).defer("search"))
    shown = {row.pk: message for row, message in zip(rows, present(rows), strict=True)}

    return [
        _advance(position, poll, shown, Unread.seen_in(position.tenant, groups[poll.recipient_id]))
        for position, poll in pairs
    ]


def find_copies(
    notification_ids: Collection[int], recipient_ids: Collection[int]
) -> dict[int, dict[int, str]]:
    """The tenant of each of these notifications' messages that came due, by recipient and id."""
    copies: dict[int, dict[int, str]] = defaultdict(dict)
    rows = InboxMessage.objects.filter(
        notification__in=notification_ids, recipient__in=recipient_ids, sent_at__lte=Now()
    )
    for recipient_id, message_id, tenant in rows.values_list("recipient", "pk", "tenant"):
        copies[recipient_id][message_id] = tenant
    return copies


def keep_present(positions: Sequence[Position]) -> None:
    online = defaultdict(set)
    for position in positions:
        online[position.app_id].add(position.external_id)
    for app_id, external_ids in online.items():
        set_presence(app_id, external_ids)


def _parameters(number: int, position: Position) -> dict[str, Any]:
    return {
        "number": number,
        "app_id": position.app_id,
        "external_id": position.external_id,
        "tenant": position.tenant,
        "since": position.since,
        "most": _most(position),
    }


def _most(position: Position) -> int | None:
    return None if position.since is None else len(position.seen) + MESSAGES_PER_ROUND


def _advance(
    position: Position,
    poll: _Poll,
    shown: Mapping[int, InboxMessageOut],
    unread: Unread,
) -> Progress:
    sending = [events.message(shown[id_], at) for at, id_ in poll.unsent(position) if id_ in shown]
    has_backlog = len(poll.ids) == _most(position)
    since = max(position.since or poll.now, *poll.times) if has_backlog else poll.now
    if unread != position.unread:
        sending.append(events.unread(unread, since))
    arrivals = {*position.seen, *zip(poll.times, poll.ids, strict=True)}
    seen = tuple(arrival for arrival in arrivals if arrival[0] >= since - OVERLAP)
    next_change = min(poll.next_due or NEVER, unread.next_expiry)
    return Progress(
        replace(position, recipient_id=poll.recipient_id, since=since, seen=seen, unread=unread),
        b"".join(sending),
        0 if has_backlog else (next_change - poll.now).total_seconds(),
    )
