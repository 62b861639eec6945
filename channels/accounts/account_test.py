"""Sends a message, such as a test, through an account, past the outbox."""

from dataclasses import dataclass
from uuid import uuid4

from django.utils import timezone

from channels import capture
from channels.accounts.selectors import new_sender
from channels.accounts.sender import Sender
from channels.client import DEFAULT_TIMEOUT
from channels.message import Message
from channels.models import Account
from channels.outcomes import Outcome, Rejected
from channels.transport import event_loop
from core.content import ChannelContent, ProviderTemplate


@dataclass(frozen=True)
class Captured:
    """The test was stored, and reached nobody."""


def send_test(
    account: Account, address: str = "", provider_template: ProviderTemplate | None = None
) -> Outcome | Captured:
    """The account need not be saved. Call this outside any transaction: it waits for the answer."""
    sender = new_sender(account)
    if sender.provider.needs_address and not address and not sender.provider.captures:
        return Rejected("Give an address to send the test to.")
    message = Message(
        key=str(uuid4()),
        type="notify.test",
        address=address,
        created_at=timezone.now(),
        content=ChannelContent(
            title="Test from Notify",
            body=f"The account {account.code} works.",
            provider_template=provider_template,
        ),
    )
    if capture.holds_back(account.app, sender.provider, message):
        capture.store(account.app, [(account.channel, account, message)])
        return Captured()
    return send_directly(sender, message)


def send_directly(sender: Sender, message: Message) -> Outcome:
    """One try, with no record and no capture. It closes the sender."""
    return event_loop.run(_send(sender, message))


async def _send(sender: Sender, message: Message) -> Outcome:
    parts = sender.split(message)
    if not isinstance(parts, list):
        return parts
    try:
        return await sender.send(parts[0], DEFAULT_TIMEOUT)
    finally:
        await sender.provider.close()
