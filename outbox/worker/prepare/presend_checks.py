"""Decides which claimed entries go out now: the outbox's own checks, then the gate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from channels import capture
from core.db.rows import load_rows
from core.db.sql import Queries, as_array
from core.models import Notification
from core.models.rows import NotificationBrief
from core.vocabulary import Channel, Durability
from outbox import gate
from outbox.gate import Defer, Send, Suppress, Verdict
from outbox.models import Entry, PartReceipt, Pause
from outbox.models.entries import new_key
from outbox.queue.claimed import ClaimedEntry
from outbox.queue.states import Reason, Status
from outbox.retry.rules import EXPIRED, Transition
from outbox.vocabulary import Kind
from outbox.worker.copies import waits_only_for_copies
from outbox.worker.results import Result

RECALLED = Transition(Status.CANCELLED, Reason.RECALLED)
CANCELLED = Transition(Status.CANCELLED, Reason.CANCELLED)
PAUSED = Transition(Status.PENDING, wait=1)
NO_ACCOUNT = Transition(Status.SUPPRESSED, Reason.NO_ACCOUNT)

queries = Queries(__file__)

Cleared = tuple[ClaimedEntry, Send]


@dataclass(slots=True)
class WithPayload(NotificationBrief):
    """A payload may be large, so only webhooks load it."""

    payload: dict[str, Any] | None = None


def check_entries(entries: Sequence[ClaimedEntry]) -> tuple[list[Cleared], list[Result]]:
    """The entries to send, and the results of all the others."""
    ids = {entry.notification_id for entry in entries if entry.notification_id}
    has_webhooks = any(entry.channel == Channel.WEBHOOK for entry in entries)
    notifications = load_rows(Notification, WithPayload if has_webhooks else NotificationBrief, ids)
    results: list[Result] = []
    messages: list[ClaimedEntry] = []
    verdicts: list[tuple[ClaimedEntry, Verdict]] = []
    for entry in entries:
        entry.loaded_notification = notifications.get(entry.notification_id or 0)
        if entry.lane.kind == Kind.EVENT:
            verdicts.append((entry, Send()))
        elif transition := _own_objection(entry):
            results.append(Result(entry, transition=transition))
        else:
            messages.append(entry)
    verdicts += zip(messages, gate.ask(messages), strict=True)

    cleared = []
    for entry, verdict in verdicts:
        if transition := _follow(entry, verdict):
            results.append(Result(entry, transition=transition))
        elif isinstance(verdict, Send):
            cleared.append((entry, verdict))
    return cleared, results


def last_objections(entries: Sequence[ClaimedEntry]) -> dict[int | None, Transition]:
    """By notification: those recalled, cancelled or paused while their entries were prepared."""
    ids = {entry.notification_id for entry in entries if entry.notification_id}
    rows = queries.rows("held_notifications", ids=as_array(ids)) if ids else []
    return {
        notification_id: RECALLED if recalled else CANCELLED if cancelled else PAUSED
        for notification_id, recalled, cancelled in rows
    }


def pauses_of(app_ids: Iterable[int]) -> list[Pause]:
    rows = queries.rows("pauses", apps=as_array(app_ids))
    return [
        Pause(app_id=app_id, channel=channel, account_id=account_id)
        for app_id, channel, account_id in rows
    ]


def _own_objection(entry: ClaimedEntry) -> Transition | None:
    notification = entry.loaded_notification
    if notification is None or notification.recalled_at:
        return RECALLED
    if notification.cancelled_at:
        return CANCELLED
    if entry.expires_at and entry.expires_at <= entry.lease.taken_at:
        return EXPIRED
    return PAUSED if notification.paused_at else None


def _follow(entry: ClaimedEntry, verdict: Verdict) -> Transition | None:
    match verdict:
        case Send(address=address, account_id=account_id):
            if address:
                _readdress(entry, address)
            lane = entry.lane.for_address(entry.address)
            if account_id not in (None, entry.account_id) and not entry.lane.pinned:
                # The other account's limits have not been asked, so it must be claimed anew.
                return Transition(Status.PENDING, lane=lane.pinned_to(account_id))
            if lane != entry.lane:  # Nor have those of its new host.
                return Transition(Status.PENDING, lane=lane)
            return None if entry.account or capture.is_on(entry.app) else NO_ACCOUNT
        case Defer(until, reason) if entry.durability != Durability.NONE:
            return Transition(Status.PENDING, reason, until=until)
        case Defer(reason=reason):
            return Transition(Status.SUPPRESSED, reason)
        case Suppress(reason, error):
            return Transition(Status.SUPPRESSED, reason, error or None)


def _readdress(entry: ClaimedEntry, address: str) -> None:
    """An entry that was tried gets a new key, or its provider would drop it as a repeat."""
    if entry.tried:
        if waits_only_for_copies(entry):  # The addressee has had the mail at the old address.
            return
        key = new_key()
        with transaction.atomic():
            held = Entry.objects.filter(pk=entry.id, lease_token=entry.lease.token)
            if held.update(address=address, idempotency_key=key, channel_msg_id=""):
                PartReceipt.objects.filter(entry=entry.id).delete()
        entry.key = str(key)
    entry.address = address
