"""MessageInboxService."""

from typing import Any

from pydantic import Field

from core.api.thread_pools import unpark
from core.api.views import MAX_BODY_BYTES
from core.db.pagination import Page
from core.errors import Invalid
from core.schemas import Label
from core.vocabulary import Channel, Scope
from inbox import actions, selectors
from inbox.api.schemas import (
    Deletion,
    InboxMessageOut,
    MessageQuery,
    MessagesUpdated,
    ReadAll,
    Tabs,
    TabsQuery,
)
from notify.broadcasts.actions import create_broadcast
from notify.broadcasts.audience.dry_run import dry_run
from notify.broadcasts.requests import BroadcastRequest
from notify.broadcasts.selectors import present
from notify.pipeline.requests import PersonTarget, SendRequest
from notify.rpc.calls import Call, rpc
from notify.rpc.services.notifications import copy_of
from notify.sending.actions import send


class ReadSection(ReadAll):
    section: Label = Field()


@rpc(Scope.READ)
def list_message_tabs(call: Call, recipient: str, body: TabsQuery) -> Tabs:
    return selectors.list_tabs(call.as_recipient(recipient), body)


@rpc(Scope.READ)
def list_inbox_messages(call: Call, recipient: str, body: MessageQuery) -> Page[InboxMessageOut]:
    return selectors.list_messages(call.as_recipient(recipient), body)


@rpc(Scope.READ)
def mark_inbox_message_read(call: Call, recipient: str, message_id: int) -> InboxMessageOut:
    return actions.mark_read(call.as_recipient(recipient), message_id)


@rpc(Scope.READ)
def mark_inbox_section_read(call: Call, recipient: str, body: ReadSection) -> MessagesUpdated:
    return actions.mark_all_read(call.as_recipient(recipient), body)


@rpc(Scope.SEND)
def delete_inbox_message(call: Call, recipient: str, message_id: int, body: Deletion) -> None:
    actions.delete(call.as_recipient(recipient), message_id, undoable=body.undoable)


@rpc(Scope.SEND)
def restore_inbox_message(call: Call, recipient: str, message_id: int) -> InboxMessageOut:
    return actions.restore(call.as_recipient(recipient), message_id)


@rpc(Scope.SEND)
def create_inbox_message(call: Call, body: SendRequest) -> dict[str, Any]:
    call.check_tenant_header({"tenant": body.tenant})
    [target] = body.to
    recipient = target.id if isinstance(target, PersonTarget) else target
    if not isinstance(recipient, str):
        raise Invalid.field("to", "Only a recipient has an inbox.")
    body.channels = [Channel.IN_APP]
    notification, is_repeat = send(call.app, body, call.idempotency_key)
    unpark()
    message_id = copy_of(call.app, recipient, notification.id)
    return {"notification": notification, "repeated": is_repeat, "message_id": message_id}


@rpc(Scope.MANAGE, max_bytes=MAX_BODY_BYTES)
def create_fanout_job(call: Call, body: BroadcastRequest) -> dict[str, Any]:
    # Whoever calls the inbox's service does not expect the app's default email to go to everyone.
    call.check_tenant_header({"tenant": body.tenant})
    body.channels = body.channels or [Channel.IN_APP]
    if body.dry_run:
        return {"dry_run": dry_run(call.app, body)}
    job, is_repeat = create_broadcast(call.app, body, call.idempotency_key)
    return {"job": present([job])[0], "repeated": is_repeat}
