"""Keeps messages in the database in place of sending them, for development and staging."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from django.conf import settings

from channels.accounts import sender_for
from channels.message import Message
from channels.models import Account, CapturedMessage
from core.models import App
from core.vocabulary import Delivery

KEPT_DAYS = 7
INSERT_BATCH = 100


def is_on(app: App) -> bool:
    """Whether the app captures. It then needs no accounts."""
    return Delivery.CAPTURE in (settings.NOTIFY.delivery, app.delivery)


def applies(app: App, account: Account | None, message: Message) -> bool:
    """Whether this message must be stored, and not sent."""
    return account is None or sender_for(account).provider.captures or holds_back(app, message)


def holds_back(app: App, message: Message) -> bool:
    """Whether capture is on, and anyone whom the message would reach is no exception to it."""
    content = message.content
    return is_on(app) and not all(map(may_leave, (message.address, *content.cc, *content.bcc)))


def may_leave(address: str) -> bool:
    """Whether the address is an exception to capture."""
    patterns = settings.NOTIFY.deliver_only_to
    return any(fnmatchcase(address.lower(), pattern.lower()) for pattern in patterns)


def store(app: App, messages: Sequence[tuple[str, Account | None, Message]]) -> None:
    """Keep each (channel, account, message) once, however often it is tried."""
    rows = [
        CapturedMessage(
            app=app,
            key=message.key,
            channel=channel,
            account=account.code if account else "",
            address=message.address,
            recipient=message.recipient or "",
            notification_id=message.notification_id,
            type=message.type,
            content=message.event or message.content.model_dump(mode="json", exclude_defaults=True),
            attachments=[
                {
                    "filename": file.filename,
                    "content_type": file.content_type,
                    "content_id": file.content_id or None,
                    "size": len(file.data),
                }
                for file in message.attachments
            ],
            unsubscribe_url=message.unsubscribe_url or "",
        )
        for channel, account, message in messages
    ]
    CapturedMessage.objects.bulk_create(rows, INSERT_BATCH, ignore_conflicts=True)
