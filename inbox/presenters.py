"""Turns inbox rows into the messages that a recipient sees."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone

from core.content import ChannelContent, fields_for
from core.db.rows import load_rows
from core.models import Notification, Snapshot
from core.models.rows import SnapshotRow
from core.rendering import RenderFailure, render, render_each
from core.rendering.literal_markdown import convert, markdown_in
from core.vocabulary import Channel, Priority
from inbox.api.schemas import InboxMessageOut
from inbox.models import Folder, InboxMessage

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class MessageRow:
    """The columns of an `InboxMessage` that its reader sees."""

    id: int
    notification_id: int
    snapshot_id: int
    tenant: str
    section: str
    folder: str
    muted: bool
    values: dict[str, Any] | None
    sent_at: datetime
    visible_at: datetime
    seen_at: datetime | None
    read_at: datetime | None
    deleted_at: datetime | None


@dataclass(slots=True)
class _Header:
    """The same of its notification."""

    id: int
    edited_snapshot_id: int | None
    type: str
    priority: Priority
    sender: dict[str, Any] | None
    group: str
    related_type: str
    related_id: str
    metadata: dict[str, Any]
    expires_at: datetime | None


def load_messages(ids: Collection[int]) -> list[MessageRow]:
    return list(load_rows(InboxMessage, MessageRow, ids).values())


def present(rows: Sequence[InboxMessage]) -> list[InboxMessageOut]:
    return [message for message, _ in render_all(rows)]


def render_all(rows: Sequence[InboxMessage | MessageRow]) -> list[tuple[InboxMessageOut, bool]]:
    """Each message, and whether its text could be rendered. Two queries, and one rendering call.

    Rows whose notification has been removed meanwhile are left out.
    """
    # Not a join: the rows of a broadcast share one notification, which is then read only once.
    headers = load_rows(Notification, _Header, {row.notification_id for row in rows})
    rows = [row for row in rows if row.notification_id in headers]
    shown = [headers[row.notification_id].edited_snapshot_id or row.snapshot_id for row in rows]
    snapshots = load_rows(Snapshot, SnapshotRow, set(shown))
    # One call to the sandbox for the page's literal Markdown, which `render` then finds cached.
    literal = (s.content for s in snapshots.values() if not s.is_template)
    convert(filter(None, (markdown_in(fields_for(Channel.IN_APP, each)) for each in literal)))
    sharing = defaultdict(list)
    for row, snapshot_id in zip(rows, shown, strict=True):
        if snapshot_id in snapshots:
            sharing[snapshot_id].append(row)
    alone = {
        same[0].id: (snapshots[key], same[0].values)
        for key, same in sharing.items()
        if len(same) == 1
    }
    contents = dict(zip(alone, render_each(list(alone.values()), Channel.IN_APP), strict=True))
    for key, same in sharing.items():
        if len(same) > 1:
            rendered = render(snapshots[key], Channel.IN_APP, [row.values for row in same])
            contents.update(zip((row.id for row in same), rendered, strict=True))
    return [
        (_message(row, headers[row.notification_id], content), isinstance(content, ChannelContent))
        for row in rows
        if (content := contents.get(row.id)) is not None
    ]


def _message(
    row: InboxMessage | MessageRow, notification: _Header, content: ChannelContent | RenderFailure
) -> InboxMessageOut:
    if isinstance(content, RenderFailure):
        # It is counted, so it must be listed, and it must not take its page down.
        logger.warning("Notification %s cannot be rendered for an inbox.", notification.id)
        content = ChannelContent()
    seen_at = row.seen_at or row.read_at
    is_snoozed = row.visible_at > max(row.sent_at, timezone.now())
    related = {"type": notification.related_type, "id": notification.related_id}
    return InboxMessageOut(
        id=str(row.id),
        notification_id=str(notification.id),
        tenant=row.tenant,
        section=row.section,
        type=notification.type,
        title=content.title or notification.type,
        summary=content.summary,
        body=content.body,
        body_html=content.body_html,
        icon_url=content.icon_url,
        image_url=content.image_url,
        action=content.action,
        card=content.card,
        priority=notification.priority,
        sender=notification.sender,
        group=notification.group,
        related=related if notification.related_type else None,
        metadata=notification.metadata,
        seen=seen_at is not None,
        seen_at=seen_at,
        read=row.read_at is not None,
        read_at=row.read_at,
        muted=row.muted,
        archived=row.folder == Folder.ARCHIVE,
        snoozed_until=row.visible_at if is_snoozed else None,
        deleted_at=row.deleted_at,
        sent_at=row.sent_at,
        expires_at=notification.expires_at,
    )
