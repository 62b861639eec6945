"""A person's latest notifications, each with what became of it on each channel."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core.models import Notification, Recipient
from core.vocabulary import Channel
from inbox.models import InboxMessage
from notify.sending.selectors import titles_of
from outbox.admin.entries import reason_in_words
from outbox.models import Entry
from outbox.operations.holds import Holds
from outbox.queue.states import Reason

MAX_MESSAGES = 8
MAX_ENTRIES = MAX_MESSAGES * 20  # A message has one for each device.


class Fate(NamedTuple):
    channel: Any
    words: Any
    tone: str


@dataclass(frozen=True)
class Message:
    notification: Notification
    title: str
    url: str
    fates: list[Fate]


def latest_messages(person: Recipient) -> list[Message]:
    # By time: ordered by id, the planner would scan the whole table in place of their rows.
    entries = Entry.objects.filter(recipient=person).exclude(notification=None).defer("values")
    copies = InboxMessage.objects.filter(recipient=person).order_by("-sent_at")
    fates, times, holds = defaultdict(list), {}, Holds(person.app)
    shown = copies.values_list("notification", "sent_at", "seen_at", "read_at")[:MAX_MESSAGES]
    for pk, sent_at, seen_at, read_at in shown:
        unread = _("Seen, but unread") if seen_at else _("Unread")
        words, tone = (_("Read"), "delivered") if read_at else (unread, "sent")
        fates[pk].append(Fate(Channel.IN_APP.label, words, tone))
        times[pk] = sent_at
    for entry in entries.order_by("-created_at")[:MAX_ENTRIES]:
        pk = entry.notification_id or 0
        fates[pk].append(_fate(entry, holds))
        times[pk] = entry.created_at
    newest = sorted(times, key=lambda pk: (times[pk], pk), reverse=True)[:MAX_MESSAGES]
    found = Notification.objects.filter(deleted_at=None).in_bulk(newest)
    titles = titles_of(list(found.values()))
    return [
        Message(found[pk], titles[pk], _url(pk, person), list(dict.fromkeys(fates[pk])))
        for pk in newest
        if pk in found
    ]


def _fate(entry: Entry, holds: Holds) -> Fate:
    words = holds.of(entry) or reason_in_words(entry.reason) or entry.get_status_display()
    tone = Reason.CAPTURED if entry.reason == Reason.CAPTURED else entry.status
    return Fate(entry.get_channel_display(), words, tone)


def _url(notification_id: int, person: Recipient) -> str:
    who = person.external_id
    query = {"q": who, "notification": notification_id, "recipient": who}
    return reverse("admin:explain", query=query)
