"""Turns inbox rows into the messages that a recipient sees."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from django.utils import timezone

from core.content import ChannelContent, fields_for
from core.models import Notification, Snapshot
from core.rendering import RenderFailure, render
from core.rendering.literal_markdown import convert, markdown_in
from core.vocabulary import Channel
from inbox.api.schemas import InboxMessageOut
from inbox.models import Folder, InboxMessage

logger = logging.getLogger(__name__)


def present(rows: Sequence[InboxMessage]) -> list[InboxMessageOut]:
    """Two queries, and one rendering call for each distinct snapshot."""
    if not rows:
        return []
    # Not a join: the rows of a broadcast share one notification, which is then read only once.
    notifications = Notification.objects.defer("skipped").in_bulk(
        {row.notification_id for row in rows}
    )
    by_snapshot = defaultdict(list)
    for row in rows:
        by_snapshot[
            notifications[row.notification_id].edited_snapshot_id or row.snapshot_id
        ].append(row)
    contents: dict[int, ChannelContent | RenderFailure] = {}
    snapshots = list(Snapshot.objects.defer("search").filter(pk__in=by_snapshot))
    # One call to the sandbox for the page's literal Markdown, which `render` then finds cached.
    literal = (fields_for(Channel.IN_APP, s.content) for s in snapshots if not s.is_template)
    convert(filter(None, map(markdown_in, literal)))
    for snapshot in snapshots:
        sharing = by_snapshot[snapshot.pk]
        rendered = render(snapshot, Channel.IN_APP, [row.values for row in sharing])
        contents.update(zip((row.pk for row in sharing), rendered, strict=True))
    return [_message(row, notifications[row.notification_id], contents[row.pk]) for row in rows]


def _message(
    row: InboxMessage, notification: Notification, content: ChannelContent | RenderFailure
) -> InboxMessageOut:
    if isinstance(content, RenderFailure):
        # It is counted, so it must be listed, and it must not take its page down.
        logger.warning("Notification %s cannot be rendered for an inbox.", notification.pk)
        content = ChannelContent()
    seen_at = row.seen_at or row.read_at
    is_snoozed = row.visible_at > max(row.sent_at, timezone.now())
    return InboxMessageOut(
        id=str(row.pk),
        notification_id=str(notification.pk),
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
        related=notification.related,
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
