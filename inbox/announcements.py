"""Announcements over Redis pub/sub: after a commit, which open streams have something new.

An announcement holds ids and no text, and may be lost: streams read the facts from PostgreSQL.
"""

from collections.abc import Collection
from enum import StrEnum
from functools import partial
from typing import NotRequired, TypedDict

import orjson
from django.db import transaction
from redis import Redis

from core.redis.publisher import publisher

CHANNEL = "inbox"
MAX_LISTED_IDS = 1000


class Change(StrEnum):
    SEEN = "seen"
    READ = "read"
    UNREAD = "unread"
    ARCHIVED = "archived"
    UNARCHIVED = "unarchived"
    SNOOZED = "snoozed"
    UNSNOOZED = "unsnoozed"
    DELETED = "deleted"
    RESTORED = "restored"
    RECALLED = "recalled"
    EDITED = "edited"
    RELOAD = "reload"  # Too much changed to list it.


class Announcement(TypedDict):
    """Its audience is one of `recipients`, `between` and `notifications`."""

    app: int
    recipients: NotRequired[list[int]]
    between: NotRequired[list[int]]
    notifications: NotRequired[list[int]]
    change: NotRequired[Change]
    ids: NotRequired[list[int]]
    tenant: NotRequired[str]  # Of those messages.


def posted(app_id: int, recipient_ids: Collection[int]) -> None:
    if len(recipient_ids) > MAX_LISTED_IDS:
        posted_between(app_id, min(recipient_ids), max(recipient_ids))
    else:
        _publish({"app": app_id, "recipients": list(recipient_ids)})


def posted_between(app_id: int, first_recipient_id: int, last_recipient_id: int) -> None:
    _publish({"app": app_id, "between": [first_recipient_id, last_recipient_id]})


def changed(
    app_id: int, recipient_id: int, change: Change, message_ids: list[int], tenant: str = ""
) -> None:
    if len(message_ids) > MAX_LISTED_IDS:
        change, message_ids = Change.RELOAD, []
    _publish(
        {
            "app": app_id,
            "recipients": [recipient_id],
            "change": change,
            "ids": message_ids,
            "tenant": tenant,
        }
    )


def recalled(app_id: int, notification_ids: Collection[int]) -> None:
    """Call it in the transaction that sets `recalled_at`."""
    _publish({"app": app_id, "notifications": list(notification_ids), "change": Change.RECALLED})


def edited(app_id: int, notification_ids: Collection[int]) -> None:
    """Call it in the transaction that sets `edited_snapshot`."""
    _publish({"app": app_id, "notifications": list(notification_ids), "change": Change.EDITED})


def _publish(announcement: Announcement) -> None:
    transaction.on_commit(partial(publisher.publish_soon, _publish_all, orjson.dumps(announcement)))


def _publish_all(payloads: list[bytes], redis: Redis) -> None:
    with redis.pipeline(transaction=False) as pipeline:
        for payload in payloads:
            pipeline.publish(CHANNEL, payload)
        pipeline.execute()
