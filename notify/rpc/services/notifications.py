"""NotificationService."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from core.api.paths import row_id
from core.api.views import MAX_BODY_BYTES
from core.db.lookups import find
from core.db.pagination import Page
from core.errors import Invalid
from core.models import App
from core.schemas import Input
from core.vocabulary import Scope
from inbox import actions, selectors
from inbox.api.schemas import (
    MAX_IDS,
    InboxMessageOut,
    MessageQuery,
    MessagesUpdated,
    ReadAll,
    SectionQuery,
    SeenAll,
    UndoReadAll,
    UnreadCount,
)
from inbox.models import InboxMessage
from notify.pipeline.requests import BatchRequest, SendRequest
from notify.rpc.calls import Call, rpc
from notify.sending import recall
from notify.sending import selectors as sent
from notify.sending.actions import send, send_batch


class OneMessage(Input):
    notification_id: str = ""
    message_id: str = ""


class SomeMessages(Input):
    notification_ids: list[str] = Field([], max_length=MAX_IDS)
    message_ids: list[str] = Field([], max_length=MAX_IDS)


@rpc(Scope.SEND, max_bytes=MAX_BODY_BYTES)
def send_notification(call: Call, body: SendRequest) -> dict[str, Any]:
    call.check_tenant_header({"tenant": body.tenant})
    notification, is_repeat = send(call.app, body, call.idempotency_key)
    return {"notification": notification, "repeated": is_repeat}


@rpc(Scope.SEND, max_bytes=MAX_BODY_BYTES)
def batch_send_notification(call: Call, body: BatchRequest) -> dict[str, Any]:
    call.check_tenant_header(body.tenants())
    result, is_repeat = send_batch(call.app, body, call.idempotency_key)
    return {**dict(result), "repeated": is_repeat}


@rpc(Scope.READ)
def list_notifications(call: Call, body: sent.NotificationQuery) -> Page[sent.NotificationOut]:
    return sent.list_notifications(call.app, body)


@rpc(Scope.READ)
def get_unread_count(call: Call, recipient: str, body: SectionQuery) -> UnreadCount:
    return selectors.count_unread(call.as_recipient(recipient), body)


@rpc(Scope.READ)
def mark_as_read(call: Call, recipient: str, body: OneMessage) -> InboxMessageOut:
    if body.notification_id:
        message_id = copy_of(call.app, recipient, body.notification_id)
    elif not (message_id := body.message_id):
        raise Invalid.field("notification_id", "Give either notification_id or message_id.")
    return actions.mark_read(call.as_recipient(recipient), row_id(message_id))


@rpc(Scope.READ)
def batch_mark_as_read(call: Call, recipient: str, body: SomeMessages) -> MessagesUpdated:
    ids = [*body.message_ids, *_copies_of(call.app, recipient, body.notification_ids)]
    return MessagesUpdated(updated=actions.mark_many_read(call.as_recipient(recipient), ids))


@rpc(Scope.READ)
def mark_all_as_read(call: Call, recipient: str, body: ReadAll) -> MessagesUpdated:
    return actions.mark_all_read(call.as_recipient(recipient), body)


@rpc(Scope.READ)
def undo_mark_all_as_read(call: Call, recipient: str, body: UndoReadAll) -> MessagesUpdated:
    count = actions.undo_mark_all_read(call.as_recipient(recipient), body.undo_token)
    return MessagesUpdated(updated=count)


@rpc(Scope.READ)
def mark_all_as_seen(call: Call, recipient: str, body: SeenAll) -> MessagesUpdated:
    return MessagesUpdated(updated=actions.mark_all_seen(call.as_recipient(recipient), body))


@rpc(Scope.READ)
def search_notifications(call: Call, recipient: str, body: MessageQuery) -> Page[InboxMessageOut]:
    if not body.q.strip():
        raise Invalid.field("q", "This field is required.")
    return selectors.list_messages(call.as_recipient(recipient), body)


@rpc(Scope.MANAGE)
def recall_notification(call: Call, notification_id: int, body: recall.Recall) -> recall.Recalled:
    notification = find(sent.notifications_of(call.app), pk=notification_id)
    return recall.recall(call.app, notification, body.reason)


def copy_of(app: App, recipient: str, notification_id: str) -> str:
    """The id of the person's message; empty when they have none of this notification."""
    return next(iter(_copies_of(app, recipient, [notification_id])), "")


def _copies_of(app: App, recipient: str, notification_ids: Sequence[str]) -> list[str]:
    copies = InboxMessage.objects.filter(
        recipient__app=app,
        recipient__external_id=recipient,
        notification__in=[row_id(text) for text in notification_ids],
    )
    return [str(pk) for pk in copies.values_list("pk", flat=True)]
