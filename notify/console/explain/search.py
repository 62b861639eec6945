"""Finds the messages that an id or address may mean. Each search has an index, or a bound."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from core.api.paths import row_id
from core.models import Notification, Recipient
from inbox.models import InboxMessage
from notify.events.models import Event
from notify.recipients.selectors import search
from notify.workflows.models import Run
from outbox.models import Entry
from outbox.operations.addresses import as_stored, entries_to, holders_of

MAX_CASES = 30
MAX_PEOPLE = 10
MAX_EVENTS = 10
MAX_BROADCASTS = 5
# Skipped recipients have no row of their own, and are named only in the notification.
SKIP_SEARCH_DEPTH = 20_000


@dataclass(frozen=True)
class Case:
    """One notification, as it concerns one person."""

    notification_id: int
    who: str  # As `explain` takes it: an id, a bare address, or "" for a destination.


@dataclass(frozen=True)
class Found:
    cases: list[Case]  # Newest first.
    people: list[Recipient]  # Those whose id or address it is, or else of whose it is a part.
    former_holders: list[Recipient]


def find(app_ids: Sequence[int], term: str) -> Found:
    address = as_stored(term)
    holders = holders_of(app_ids, address)
    everyone = Recipient.objects.filter(app__in=app_ids, erased_at=None).order_by("created_at")
    people = list(everyone.filter(Q(external_id=term) | Q(pk__in=holders.current))[:MAX_PEOPLE])
    former = list(everyone.filter(pk__in=holders.former)[:MAX_PEOPLE])
    found = [
        *_of_entries(_entries_named(app_ids, term)),
        *_of_entries(entries_to(app_ids, address, holders).exclude(notification=None)),
        *(case for each in _notifications_named(app_ids, term) for case in cases_of(each)),
        *(case for app_id in app_ids for case in _skips(app_id, term)),
        *(case for person in people for case in _of_person(person)),
    ]
    if not (found or people or former):
        people = search(everyone, term, MAX_PEOPLE)
    cases = sorted(dict.fromkeys(found), key=lambda case: -case.notification_id)
    return Found(cases[:MAX_CASES], people, former)


def events_for(app_ids: Sequence[int], term: str) -> list[Event]:
    """An event that no rule matched, or that failed, made no notification to explain it."""
    events = Event.objects.filter(app__in=app_ids, event_id=term).select_related("app")
    return list(events.defer("data", "raw").order_by("-created_at")[:MAX_EVENTS])


def cases_of(notification: Notification) -> list[Case]:
    """One for each of its first targets."""
    copies = InboxMessage.objects.filter(notification=notification).order_by("recipient")
    runs = Run.objects.filter(trigger=notification.pk).order_by("pk")
    ids = (runs if notification.is_trigger else copies).values_list(
        "recipient__external_id", flat=True
    )
    skipped = (each["recipient"] for each in notification.skipped[:MAX_CASES])
    found = [
        *_of_entries(Entry.objects.filter(notification=notification).order_by("pk")),
        *(Case(notification.pk, who) for who in (*ids[:MAX_CASES], *skipped)),
    ]
    return list(dict.fromkeys(found))[:MAX_CASES] or [Case(notification.pk, "")]


def _entries_named(app_ids: Sequence[int], term: str) -> QuerySet[Entry]:
    named = Q(channel_msg_id=term)
    with suppress(ValueError):  # An email's Message-ID is <key@host>.
        named |= Q(idempotency_key=UUID(term.strip("<>").partition("@")[0]))
    entries = Entry.objects.filter(named, app__in=app_ids)
    return entries.exclude(notification=None).order_by("-created_at")


def _notifications_named(app_ids: Sequence[int], term: str) -> QuerySet[Notification]:
    notifications = Notification.objects.filter(app__in=app_ids, deleted_at=None)
    named = notifications.filter(Q(pk=row_id(term)) | Q(event_id=term))
    return named.order_by("-created_at")[:MAX_CASES]


def _of_entries(entries: QuerySet[Entry]) -> Iterator[Case]:
    rows = entries.values_list("notification", "recipient__external_id", "address")
    for notification_id, external_id, address in rows[: MAX_CASES * 3]:
        yield Case(notification_id, external_id or address)


def _of_person(person: Recipient) -> Iterator[Case]:
    """What was sent to them, and the latest broadcasts, which may have passed them by."""
    entries = Entry.objects.filter(recipient=person).exclude(notification=None)
    copies = InboxMessage.objects.filter(recipient=person)
    runs = Run.objects.filter(recipient=person)
    broadcasts = Notification.objects.filter(broadcast__app=person.app_id, deleted_at=None)
    # By time: ordered by id, the planner would scan the whole table in place of their rows.
    ids = [
        *entries.order_by("-created_at").values_list("notification", flat=True)[: MAX_CASES * 3],
        *copies.order_by("-sent_at").values_list("notification", flat=True)[:MAX_CASES],
        *runs.order_by("-created_at").values_list("trigger", flat=True)[:MAX_CASES],
        *broadcasts.order_by("-created_at").values_list("pk", flat=True)[:MAX_BROADCASTS],
    ]
    yield from (Case(notification_id, person.external_id) for notification_id in ids)
    yield from _skips(person.app_id, person.external_id)


def _skips(app_id: int, who: str) -> Iterator[Case]:
    newest = Notification.objects.filter(app=app_id).order_by("-pk").values_list("pk", flat=True)
    before = newest[SKIP_SEARCH_DEPTH : SKIP_SEARCH_DEPTH + 1].first() or 0
    skipping = newest.filter(pk__gt=before, skipped__contains=[{"recipient": who}])
    return (Case(notification_id, who) for notification_id in skipping[:MAX_CASES])
