"""Finds notifications, and presents each with its status and counts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from django.db.models import (
    BigIntegerField,
    BooleanField,
    Exists,
    Func,
    OuterRef,
    Q,
    QuerySet,
    Value,
)
from django.db.models.functions import Coalesce
from pydantic import Field

from core.db.pagination import Page, PageQuery, paginate
from core.db.search_terms import query_terms
from core.db.sql import SEARCH_SECONDS, database_now, time_limit
from core.models import App, Notification, Recipient, Snapshot
from core.models.rows import AnySnapshot, NotificationRow
from core.schemas import BlankAsNull, JsonObject, Label, Output, Timestamp
from core.vocabulary import Channel, Durability, Priority
from inbox import stats as inbox_stats
from inbox.cluster.candidates import candidates
from inbox.models import InboxMessage
from notify.sending.intake import Accepted
from notify.sending.watchers.selectors import fanning_out, has_render_failures
from notify.workflows.models import Run
from notify.workflows.stats import TriggerStats, trigger_stats
from outbox.models import Entry
from outbox.queue.states import UNFINISHED, Status
from outbox.stats import counts as outbox_counts

MAX_TARGETS_WITH_ENTRIES = 20

NotificationStatus = Literal[
    "recalled", "pending", "suppressed", "failed", "partial", "read", "delivered", "sent"
]


class Counts(Output):
    inbox: int = 0
    seen: int = 0
    read: int = 0
    pending: int = 0
    sent: int = 0
    delivered: int = 0
    failed: int = 0
    sent_unconfirmed: int = 0
    suppressed: int = 0
    cancelled: int = 0
    dead: int = 0


class SkippedOut(Output):
    recipient: str
    reason: str


class BriefEntry(Output):
    id: str
    recipient: str | None
    channel: Channel
    status: Status
    reason: BlankAsNull


class NotificationOut(Output):
    id: str
    status: NotificationStatus
    type: str
    tenant: BlankAsNull = None
    section: str
    priority: Priority
    durability: Durability
    channels: list[Channel]
    mandatory: bool
    sensitive: bool
    content: JsonObject | None = Field(description="Null for a template, and when sensitive.")
    template: BlankAsNull
    template_version: int | None
    workflow: BlankAsNull = Field(description="The one that it started, or whose step made it.")
    data: JsonObject | None
    payload: JsonObject | None = Field(None, description="What webhooks get. Null when sensitive.")
    counts: Counts
    skipped: list[SkippedOut]
    entries: list[BriefEntry] | None = Field(None, exclude_if=lambda entries: entries is None)
    group: BlankAsNull
    sender: JsonObject | None
    related: dict[str, str] | None
    session_id: BlankAsNull
    producer: str
    event_id: BlankAsNull
    event_type: BlankAsNull
    metadata: JsonObject
    send_at: datetime | None
    expires_at: datetime | None
    recalled_at: datetime | None
    recall_reason: BlankAsNull
    created_at: datetime


_COPIED = NotificationOut.model_fields.keys() - {"status", "content", "data", "counts", "entries"}


def status_of(
    notification: Notification | NotificationRow, counts: Counts, now: datetime
) -> NotificationStatus:
    """The first status that fits."""
    has_gone = counts.sent + counts.delivered
    will_show = counts.inbox or notification.is_broadcast  # A broadcast writes no row early.
    is_early = will_show and (notification.send_at or now) > now and not notification.cancelled_at
    if notification.recalled_at:
        return "recalled"
    if is_early or any(getattr(counts, status) for status in UNFINISHED):
        return "pending"
    has_failures = counts.dead or notification.has_deleted_dead_letters
    has_failures = has_failures or has_render_failures(notification.skipped)
    if not (counts.inbox or has_gone):
        return "failed" if has_failures else "suppressed"
    if has_failures:
        return "partial"
    if counts.inbox and counts.read == counts.inbox:
        return "read"
    return "delivered" if counts.delivered and not counts.sent else "sent"


def counts_of(notifications: Sequence[Notification]) -> dict[int, Counts]:
    copies, entries = inbox_stats.counts_of(notifications), outbox_counts.counts_of(notifications)
    return {pk: Counts(**copies[pk]._asdict(), **entries[pk]) for pk in copies}


def present(notifications: Sequence[Notification]) -> list[NotificationOut]:
    under_way = fanning_out(notifications)
    counts, snapshots = counts_of(notifications), current_snapshots(notifications)
    triggers = trigger_stats(notifications)
    now = database_now()
    shown = [
        _trigger_out(each, snapshots.get(each.pk), triggers[each.pk], now)
        if each.pk in triggers
        else _out(each, snapshots.get(each.pk), counts[each.pk], now)
        for each in notifications
    ]
    for out in shown:
        if int(out.id) in under_way:
            out.status = "pending"
    return shown


def _trigger_out(
    notification: Notification, snapshot: Snapshot | None, runs: TriggerStats, now: datetime
) -> NotificationOut:
    """Its status is that of all its steps' messages. A failed run counts as a dead entry."""
    counts = Counts(**runs.counts)
    judged = {
        "pending": counts.pending + runs.is_under_way,
        "dead": counts.dead + runs.has_failed_runs + runs.has_deleted_dead_letters,
        "sent": counts.sent + runs.has_uncounted_messages,
    }
    out = _out(notification, snapshot, counts, now)
    out.status = status_of(notification, counts.model_copy(update=judged), now)
    return out


def present_new(accepted: Accepted) -> NotificationOut:
    """From what was just written, with no query."""
    send, notification = accepted.draft, accepted.draft.plan.notification
    people = {to.person.id: to.person.external_id for to in send.addressees if to.person.id}
    statuses = Counter(str(entry.status) for _, entry in accepted.entries)
    counts = Counts(inbox=len(people) if send.plan.inbox else 0, **statuses)
    snapshot = next(iter(send.content.snapshots.values()))
    out = _out(notification, snapshot, counts, notification.created_at)
    if send.fans_out or (notification.workflow and people):
        out.status = "pending"
    size = max(len(send.request.to), len(send.targets))
    if size <= MAX_TARGETS_WITH_ENTRIES and not send.fans_out:
        out.entries = [
            BriefEntry(
                id=str(entry_id),
                recipient=people.get(entry.recipient_id or 0),
                channel=Channel(entry.channel),
                status=Status(entry.status),
                reason=str(entry.reason),
            )
            for entry_id, entry in accepted.entries
        ]
    return out


def titles_of(notifications: Sequence[Notification]) -> dict[int, str]:
    """What to call each in a list: its literal text, else its template, else its type."""
    snapshots = current_snapshots(notifications)
    return {each.pk: _title(each, snapshots.get(each.pk))[:80] for each in notifications}


def _title(notification: Notification, snapshot: Snapshot | None) -> str:
    content = snapshot.content if snapshot and not snapshot.is_template else {}
    code = notification.template or notification.workflow or notification.type
    return content.get("title") or content.get("body") or code


def current_snapshots(notifications: Sequence[Notification]) -> Mapping[int, Snapshot]:
    """Each notification's edit, else its first snapshot."""
    shown = [notification for notification in notifications if not notification.sensitive]
    edits = [each.edited_snapshot_id for each in shown if each.edited_snapshot_id]
    unedited = [notification.pk for notification in shown if not notification.edited_snapshot_id]
    snapshots = Snapshot.objects.filter(Q(pk__in=edits) | Q(notification__in=unedited))
    firsts = snapshots.order_by("notification_id", "pk").distinct("notification_id")
    return {each.notification_id: each for each in firsts.defer("search", "layout")}


def _out(
    notification: Notification | NotificationRow,
    snapshot: AnySnapshot | None,
    counts: Counts,
    now: datetime,
) -> NotificationOut:
    shown = None if notification.sensitive else snapshot
    derived: dict[str, Any] = {
        "status": status_of(notification, counts, now),
        "content": shown.content if shown and not shown.is_template else None,
        "data": shown.data if shown and shown.is_template else None,
        "payload": None if notification.sensitive else notification.payload,
        "counts": counts,
    }
    copied = {name: getattr(notification, name) for name in _COPIED}
    return NotificationOut.model_validate(copied | derived)


class NotificationQuery(PageQuery):
    recipient: str | None = None
    type: str | None = None
    tenant: str | None = None
    group: str | None = None
    related_type: str | None = None
    related_id: str | None = None
    sender: str | None = None
    session_id: str | None = None
    producer: str | None = None
    event_id: str | None = None
    template: str | None = None
    workflow: str | None = None
    q: Label | None = None
    created_after: Timestamp | None = None
    created_before: Timestamp | None = None


def notifications_of(app: App) -> QuerySet[Notification]:
    return Notification.objects.filter(app=app, deleted_at=None)


def list_notifications(app: App, query: NotificationQuery) -> Page[NotificationOut]:
    with time_limit(SEARCH_SECONDS):
        return paginate(matching(app, query), query, present)


def matching(app: App, query: NotificationQuery) -> QuerySet[Notification]:
    found = notifications_of(app).filter(
        query.as_filter(sender="sender_id", recipient=None, q=None)
    )
    if query.recipient:
        person = Recipient.objects.filter(app=app, external_id=query.recipient).values("pk")[:1]
        copies = InboxMessage.objects.filter(recipient=person).values("notification")
        entries = Entry.objects.filter(recipient=person).values("notification")
        runs = Run.objects.filter(recipient=person).values("trigger")
        found = found.filter(pk__in=copies.union(entries, runs))
    if query.q and (named := candidates(app.pk, query.q)) is not None:
        found = found.filter(pk__in=named)
    return with_words(found, query.q) if query.q else found


def with_words(notifications: QuerySet[Notification], text: str) -> QuerySet[Notification]:
    """Those whose current title, summary or body has every word of `text`."""
    if not (terms := query_terms(text)):
        return notifications.none()
    has_words = Func(
        "search",
        Value(terms),
        template="(%(expressions)s::tsquery)",
        arg_joiner=" @@ ",
        output_field=BooleanField(),
    )
    is_current = Q(pk=Coalesce(OuterRef("edited_snapshot"), "pk", output_field=BigIntegerField()))
    own = Snapshot.objects.filter(is_current, has_words, notification=OuterRef("pk"))
    return notifications.filter(Exists(own))
