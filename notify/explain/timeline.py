"""A notification's timeline for one person: each decision, attempt and receipt."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from core.locales import time_in_words
from core.models import Notification, Recipient
from core.vocabulary import Channel
from inbox.models import Folder, InboxMessage
from notify.broadcasts.campaigns import LATE
from notify.broadcasts.models import Broadcast, Outcome, RecipientOutcome
from notify.broadcasts.models import Status as JobStatus
from notify.explain.block_reasons import block_reason_of
from notify.explain.schemas import Explanation, Step
from notify.sending.drafts import DUPLICATE, INACTIVE
from notify.sending.watchers.selectors import omission_of, wait_of, words_for
from notify.workflows.history import lines_for
from outbox.models import Entry
from outbox.queue.states import Reason, Status
from outbox.vocabulary import AttemptOutcome

MAX_ENTRIES = 200
MAX_MESSAGES_EXPLAINED = 50


class Traces(NamedTuple):
    """The rows that a notification left for one person, or for all."""

    person: Recipient | None
    entries: QuerySet[Entry]
    copies: QuerySet[InboxMessage]


def traces_of(notification: Notification, who: str | None) -> Traces:
    entries = Entry.objects.filter(notification=notification)
    copies = InboxMessage.objects.filter(notification=notification)
    person = None
    if who:
        person = Recipient.objects.filter(app=notification.app_id, external_id=who).first()
        entries = entries.filter(Q(recipient=person) if person else Q(address__iexact=who))
        copies = copies.filter(recipient=person) if person else copies.none()
    return Traces(person, entries, copies)


def explain(notification: Notification, who: str | None) -> Explanation:
    person, entries, copies = traces_of(notification, who)
    wait = wait_of(notification, who, person)  # First: a batch may commit between two queries.
    omission = omission_of(notification, person) if person else None
    entries = entries.select_related("account").prefetch_related("attempts__account")
    own = [
        *(() if omission else _skipped(notification, who)),
        *(step for copy in copies.order_by("recipient")[:MAX_ENTRIES] for step in _shown(copy)),
        *(
            step
            for entry in entries.order_by("pk")[:MAX_ENTRIES]
            for step in _delivery(notification, entry)
        ),
    ]
    if notification.is_trigger and (person or not who):
        own += _workflow_runs(notification, person)
    if notification.is_broadcast and person and not own:
        own = _broadcast_outcome(notification, person)
    if why := omission or (None if who and own else wait):
        own.append(Step(at=notification.created_at, **why._asdict()))
    accepted = Step(at=notification.created_at, event="accepted", detail=_("Notify accepted it."))
    if tenant := notification.tenant:
        accepted.detail = _("Notify accepted it, in the tenant %(tenant)s.") % {"tenant": tenant}
    steps = [accepted, *(own or [_nothing(notification, who, person)]), *_stops(notification)]
    return Explanation(steps=sorted(steps, key=lambda step: step.at))


def _workflow_runs(notification: Notification, person: Recipient | None) -> list[Step]:
    """Each step of the runs that this notification started, and what became of their messages."""
    lines = lines_for(notification, person)
    steps = [Step(at=n.at, event=n.event, reason=n.reason, detail=n.detail) for n in lines]
    made = Notification.objects.filter(pk__in={line.notification_id for line in lines})
    for message in made.order_by("pk")[:MAX_MESSAGES_EXPLAINED]:
        made_at = next(line.at for line in lines if line.notification_id == str(message.pk))
        is_to_destination = Entry.objects.filter(notification=message, recipient=None).exists()
        who = person.external_id if person and not is_to_destination else None
        told = explain(message, who).steps
        steps += [
            # A message has the time at which its transaction began, just before its step's own.
            step.model_copy(update={"at": max(step.at, made_at)})
            for step in told
            if step.event != "accepted"
        ]
    return steps


def _skipped(notification: Notification, who: str | None) -> Iterator[Step]:
    for each in notification.skipped:
        if who in (None, each["recipient"]):
            reason = each["reason"]
            yield Step(
                at=notification.created_at, event="skipped", reason=reason, detail=words_for(reason)
            )


def _nothing(notification: Notification, who: str | None, person: Recipient | None) -> Step:
    if person and not person.active:
        reason, detail = "inactive", _("The recipient is inactive.")
    elif who and not person and notification.is_broadcast:
        reason, detail = "unknown", _("No recipient has this id.")
    elif notification.is_broadcast:
        reason, detail = "not_reached", _("The broadcast has reached nobody so far.")
    else:
        reason = "not_a_target"
        detail = _("It was not sent to them, or its rows have been removed.")
    return Step(at=notification.created_at, event="skipped", reason=reason, detail=detail)


def _stops(notification: Notification) -> Iterator[Step]:
    if notification.paused_at:
        jobs = Broadcast.objects.filter(notification=notification)
        causes = jobs.exclude(error_message="").values_list("error_message", flat=True)
        detail = " ".join([_("The broadcast is paused."), *causes])
        yield Step(at=notification.paused_at, event="paused", detail=detail)
    if notification.cancelled_at:
        yield Step(at=notification.cancelled_at, event="cancelled", detail=_("It was cancelled."))
    if notification.recalled_at:
        detail = notification.recall_reason or _("It was recalled.")
        yield Step(at=notification.recalled_at, event="recalled", detail=detail)


def _shown(copy: InboxMessage) -> Iterator[Step]:
    muted = _("Put in the inbox without a badge: its type was muted.")
    detail = {
        Folder.ARCHIVE: _("Put in the inbox; since archived."),
        Folder.DELETED: _("Put in the inbox; since deleted by the recipient."),
    }.get(Folder(copy.folder), muted if copy.muted else _("Put in the inbox."))
    yield Step(at=copy.sent_at, channel=Channel.IN_APP, event="shown", detail=detail)
    for at, event, words in (
        (copy.seen_at, "seen", _("Seen in the inbox.")),
        (copy.read_at, "read", _("Read.")),
        (copy.deleted_at, "deleted", _("Deleted from the inbox.")),
    ):
        if at:
            yield Step(at=at, channel=Channel.IN_APP, event=event, detail=words)


def _delivery(notification: Notification, entry: Entry) -> Iterator[Step]:
    def step(at: datetime, event: str, detail: object, reason: str = "") -> Step:
        return Step(
            at=at,
            channel=entry.channel,
            event=event,
            reason=reason or None,
            detail=str(detail),
            entry_id=str(entry.pk),
        )

    if target := entry.address or entry.account:
        yield step(entry.created_at, "routed", _("Routed to %(place)s.") % {"place": target})
    if entry.first_due_at > entry.created_at and entry.status != Status.PENDING:
        yield step(entry.created_at, "deferred", _until(entry.first_due_at))
    is_captured, is_replay = entry.reason == Reason.CAPTURED, False
    for attempt in sorted(entry.attempts.all(), key=lambda attempt: attempt.at):
        if is_captured and attempt.outcome == AttemptOutcome.ACCEPTED:
            continue
        words = (attempt.account, AttemptOutcome(attempt.outcome).label, attempt.error)
        # An attempt is written down a moment after the time at which it counts as sent.
        # A replay comes later.
        was_taken = attempt.outcome == AttemptOutcome.ACCEPTED and not is_replay
        is_replay |= was_taken
        at = min(attempt.at, entry.sent_at) if was_taken and entry.sent_at else attempt.at
        yield step(at, "attempt", ": ".join(map(str, filter(None, words))), attempt.outcome)
    if is_captured:
        detail = _("Captured, not delivered. It is kept under Captured messages.")
        yield step(entry.updated_at, "captured", detail, entry.reason)
        return
    for time, event, detail in (
        (entry.sent_at, "sent", _("The provider accepted it.")),
        (entry.delivered_at, "delivered", _("The provider confirmed delivery.")),
        (entry.opened_at, "opened", _("Opened.")),
        (entry.clicked_at, "clicked", _("A link was clicked.")),
        (entry.complained_at, "complained", _("They reported it as spam.")),
        (entry.unsubscribed_at, "unsubscribed", _("They unsubscribed by its link.")),
    ):
        if time:
            yield step(time, event, detail)
    if entry.status not in (Status.SENT, Status.DELIVERED):
        is_deferred = entry.status == Status.PENDING and entry.due_at > entry.updated_at
        event = "deferred" if is_deferred else entry.status
        yield step(entry.updated_at, event, _status_text(notification, entry), entry.reason)


def _status_text(notification: Notification, entry: Entry) -> str:
    why = Reason(entry.reason) if entry.reason in Reason.values else Status(entry.status)
    block_reason = block_reason_of(notification, entry)
    says_it_all = block_reason and entry.reason == Reason.PREFERENCE
    sentences = ["" if says_it_all else _("%(reason)s.") % {"reason": why.label}, block_reason]
    if entry.status in (Status.PENDING, Status.FAILED) and entry.due_at > entry.updated_at:
        sentences.append(_until(entry.due_at))
    return " ".join(filter(None, [*sentences, entry.last_error]))


def _until(time: datetime) -> str:
    return _("Waits until %(time)s.") % {"time": time_in_words(time)}


def _broadcast_outcome(notification: Notification, person: Recipient) -> list[Step]:
    """Why fan-out wrote nothing for this person."""
    details = {
        INACTIVE: _("The recipient was inactive."),
        DUPLICATE: _("The recipient already had this producer's event."),
        LATE: _("The local time had passed in the recipient's zone."),
        Reason.EXPIRED: _("It would have expired before their local time."),
    }
    rows = RecipientOutcome.objects.filter(broadcast__notification=notification, recipient=person)
    return [
        Step(
            at=row.broadcast.started_at,
            event="failed" if row.outcome == Outcome.FAILURE else "skipped",
            reason=row.reason,
            detail=row.detail or details.get(row.reason, row.reason),
        )
        for row in rows.exclude(outcome=Outcome.SUCCESS)
    ] or [_passed_over(notification, person)]


def _passed_over(notification: Notification, person: Recipient) -> Step:
    job = Broadcast.objects.defer("id_lists").get(notification=notification)
    if not person.active:
        reason, detail = INACTIVE, _("The recipient is inactive.")
    elif job.status == JobStatus.DRAFT:
        reason, detail = "not_reached", _("The broadcast is a draft.")
    elif job.started_at is None:
        reason, detail = "not_reached", _("The broadcast has not started.")
    elif job.last_recipient_id is not None and person.pk > job.last_recipient_id:
        reason, detail = "not_in_audience", _("They were added after the broadcast started.")
    elif job.completed_at:
        reason, detail = "not_in_audience", _("They were not in the audience when it ran.")
    elif job.needs_winner and job.test_ends_at:
        reason, detail = "not_reached", _("The broadcast waits for its variant test's winner.")
    else:
        reason, detail = "not_reached", _("The broadcast has not come to them.")
    at = job.started_at or notification.created_at
    return Step(at=at, event="skipped", reason=reason, detail=detail)
