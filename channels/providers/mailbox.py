"""Sends nothing, and keeps what would have gone for the admin and `/captured` to show."""

from channels.config import ProviderConfig
from channels.message import Part
from channels.outcomes import Outcome, Rejected
from channels.provider import Provider
from core.vocabulary import Channel


class Mailbox(Provider[ProviderConfig]):
    title = "Mailbox (captures messages)"
    channel = Channel.EMAIL
    config_class = ProviderConfig
    captures = True

    @classmethod
    def serves(cls, channel: str) -> bool:
        return channel != Channel.IN_APP

    @property
    def needs_address(self) -> bool:
        return self.account.channel != Channel.WEBHOOK

    async def send(self, part: Part) -> Outcome:
        return Rejected("A mailbox stores notifications, and sends nothing.")
