"""The wire format. An event's id is a time, in microseconds, from which a client can resume."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import orjson

from core.errors import Invalid
from inbox.announcements import Change
from inbox.api.schemas import InboxMessageOut
from inbox.unread import Unread

HEARTBEAT = b": ping\n\n"

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


def message(shown: InboxMessageOut, visible_at: datetime) -> bytes:
    # Under another name, so that a client which shows a toast for each `message` stays quiet.
    name = b"muted" if shown.muted else b"message"
    return _event(name, shown.model_dump_json().encode(), visible_at)


def unread(counts: Unread, as_of: datetime) -> bytes:
    data = {"count": counts.count, "unseen": counts.unseen, "sections": counts.sections}
    if counts.tenants:
        data["tenants"] = counts.tenants
    return _event(b"unread", orjson.dumps(data), as_of)


def changed(change: Change, message_ids: Iterable[int] = ()) -> bytes:
    return _event(b"changed", orjson.dumps({"change": change, "ids": list(map(str, message_ids))}))


def time_of(event_id: str) -> datetime:
    if not re.fullmatch(r"[0-9]{1,17}", event_id):
        raise Invalid.field("Last-Event-ID", "Must be the id of an event from this stream.")
    return _EPOCH + int(event_id) * _MICROSECOND


def _event(name: bytes, data: bytes, time: datetime | None = None) -> bytes:
    id_line = b"id: %d\n" % ((time - _EPOCH) // _MICROSECOND) if time else b""
    return b"%sevent: %s\ndata: %s\n\n" % (id_line, name, data)
