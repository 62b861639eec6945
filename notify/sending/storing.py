"""Stores headers with their snapshots and attachments."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from core.instances import unusual_columns, usual_columns
from core.models import Attachment, Notification, Snapshot
from core.sql import Queries, as_json
from notify.sending.requests import AttachmentIn

queries = Queries(__file__)


def store(
    notifications: Sequence[tuple[Notification, Collection[Snapshot], Sequence[AttachmentIn]]],
) -> datetime:
    """Give each header and snapshot its id. Each needs a snapshot. Returns the database's time."""
    rows = [
        {"header": unusual_columns(header), "snapshots": [*map(unusual_columns, snapshots)]}
        for header, snapshots, _ in notifications
    ]
    stored = queries.rows(
        "store_notifications",
        rows=as_json(rows),
        header=as_json(usual_columns(Notification)),
        snapshot=as_json(usual_columns(Snapshot)),
    )
    now: datetime = stored[0][2]
    pairs = ((header, each) for header, snapshots, _ in notifications for each in snapshots)
    for (header, snapshot), (header_id, snapshot_id, _) in zip(pairs, stored, strict=True):
        header.id, header.created_at = header_id, now
        snapshot.id, snapshot.notification_id = snapshot_id, header_id
        header._state.adding = snapshot._state.adding = False
    if attached := [(header, files) for header, _, files in notifications if files]:
        store_attachments(attached)
    return now


def store_attachments(attached: Iterable[tuple[Notification, Sequence[AttachmentIn]]]) -> None:
    Attachment.objects.bulk_create(
        Attachment(notification=header, **dict(file) | {"content_id": file.content_id or ""})
        for header, files in attached
        for file in files
    )
