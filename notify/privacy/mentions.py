"""Rows that name a person without being theirs: in the ledger, in capture, in broadcasts."""

from django.db.models import Q, QuerySet

from channels.ledger.models import ChannelEvent
from channels.models import CapturedMessage
from core.models import App, Notification, Recipient
from notify.broadcasts.models import Outcome, RecipientOutcome

# In a direct chat, the channel's id is the person's.
LEDGER_IDS = ("actor_id", "target_id", "channel_id")


def channel_events(app: App, addresses: list[str]) -> QuerySet[ChannelEvent]:
    names_them = Q(*((f"{column}__in", addresses) for column in LEDGER_IDS), _connector=Q.OR)
    return ChannelEvent.objects.filter(names_them, app=app)


def captured(app: App, recipient: Recipient, addresses: list[str]) -> QuerySet[CapturedMessage]:
    to_their_address = Q(recipient="", address__in=addresses)
    return CapturedMessage.objects.filter(
        Q(recipient=recipient.external_id) | to_their_address, app=app
    )


def broadcasts_missed(recipient: Recipient) -> QuerySet[RecipientOutcome]:
    return RecipientOutcome.objects.filter(~Q(outcome=Outcome.SUCCESS), recipient=recipient)


def sent_by(app: App, recipient: Recipient) -> QuerySet[Notification]:
    return Notification.objects.filter(app=app, sender_id=recipient.external_id)
