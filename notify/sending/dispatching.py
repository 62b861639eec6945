"""Gives routing its facts, holds the hourly limits, and writes inbox copies and entries."""

from collections.abc import Sequence
from datetime import datetime

from core import metrics
from core.vocabulary import Channel
from inbox.posting import NewMessage, post
from notify.preferences.hourly import Turn, over_limit
from notify.preferences.rules import wishes_for
from notify.recipients.addresses import addresses_of, may_have_addresses
from notify.sending.routing import Addressee, Plan, route
from notify.sending.signals import dispatched
from outbox.enqueue import NewEntry, enqueue
from outbox.states import Reason, Status
from outbox.vocabulary import Source

Mailing = tuple[Plan, Sequence[Addressee]]


def dispatch(
    mailings: Sequence[Mailing], now: datetime, source: str = Source.SINGLE
) -> list[tuple[int, NewEntry]]:
    """Write it all, in the caller's transaction. Returns each entry with its id."""
    entries = entries_for(mailings, now, source)
    post(
        [
            NewMessage(plan.header, to.snapshot.pk, to.person.pk, to.values, to.due_at)
            for plan, addressees in mailings
            for to in addressees
            if plan.inbox and to.person.pk
        ]
    )
    dispatched.send(Plan, mailings=mailings)
    for plan, addressees in mailings:
        if plan.inbox:
            count_inbox_copies(plan, sum(1 for to in addressees if to.person.pk))
    return list(zip(enqueue(entries), entries, strict=True))


def count_inbox_copies(plan: Plan, copies: int) -> None:
    metrics.sends.add_on_commit(plan.app.code, plan.header.type, Channel.IN_APP, amount=copies)


def entries_for(
    mailings: Sequence[Mailing],
    now: datetime,
    source: str = Source.SINGLE,
    *,
    dry_run: bool = False,
) -> list[NewEntry]:
    """The entries, not yet stored. Unless it is a dry run, they count against hourly limits."""
    addresses = addresses_of(
        {to.person.pk for _, each in mailings for to in each if may_have_addresses(to.person)},
        {channel for plan, _ in mailings for channel in plan.outside_channels},
    )
    entries, limited = [], []
    for plan, addressees in mailings:
        routed = route(plan, addressees, addresses, now, source)
        entries += routed
        limited += _limited(plan, addressees, routed, now)
    refused = over_limit({turn for turn, _ in limited}, now, dry_run=dry_run)
    for turn, entry in limited:
        if turn in refused:
            entry.status, entry.reason = Status.SUPPRESSED, Reason.FREQUENCY_LIMIT
    return entries


def _limited(
    plan: Plan, addressees: Sequence[Addressee], entries: Sequence[NewEntry], now: datetime
) -> list[tuple[Turn, NewEntry]]:
    """The entries that count against a limit now. The gate counts later ones in their own hour."""
    header = plan.header
    limits = {
        to.person.pk: limit
        for to in addressees
        if to.person.pk and (limit := wishes_for(plan.app, to.person, header).hourly_limit)
    }
    return [
        (Turn(header.pk or 0, entry.recipient_id, header.type, limits[entry.recipient_id]), entry)
        for entry in (entries if limits else ())
        if entry.recipient_id in limits
        and entry.status == Status.PENDING
        and (entry.due_at or header.send_at or now) <= now
    ]
