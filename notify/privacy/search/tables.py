"""The tables that may name a person where no index finds it, and how to scrub a row of each.

A new table or column that can hold an id or an address belongs here.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Exists, Expression, F, JSONField, Model, OuterRef, Q, Value
from django.db.models.functions import Replace

from channels.ledger.models import ChannelEvent
from channels.models import CapturedMessage, Suppression
from core.db.idempotency import REQUEST_KEY_LIFETIME
from core.models import App, AuditRecord, IdempotencyKey, Notification, Snapshot
from notify.broadcasts.models import Broadcast, RecipientOutcome
from notify.events.models import Event, EventConflict
from notify.imports.models import Import
from notify.privacy import notifications
from notify.privacy.events import scrub_event
from notify.privacy.marks import ERASED, Marks
from notify.privacy.mentions import LEDGER_IDS
from notify.privacy.notifications import empty_unshared, rewrite, without_copies
from notify.privacy.search import repeats
from notify.privacy.search.broadcasts import scrub_broadcast, scrub_filter
from notify.segments.models import FrozenFilter, Segment
from notify.workflows.models import Trigger
from outbox.models import Attempt, Circuit, Entry, UnmatchedReceipt
from outbox.vocabulary import Kind

Scrubber = Callable[[App, Any, Marks], None]

# The actions whose records quote a caller's words. The others are about configuration.
_QUOTING_ACTIONS = (
    *("api.call", "notification.recall", "workflow_run.cancel"),
    *("broadcast.create", "broadcast.edit"),
)
_CREATED_AT, _EVERY_ROW = F("created_at"), Q()


@dataclass(frozen=True)
class Table:
    model: type[Model]
    columns: tuple[str, ...]  # Only rows with a mark in one of these are loaded; with none, all.
    scrub: Scrubber | None = None  # By default, marks are replaced in the columns.
    id_lists: tuple[str, ...] = ()  # JSON arrays of ids, too long to search as text.
    app: str | None = "app"
    stored_at: F | Expression = _CREATED_AT
    key: str = "id"  # An indexed column that rises with time.
    batch: int = 2000
    only: Q = _EVERY_ROW
    is_locked_first: bool = True
    # For rows that repeat the labels of a notification or broadcast: was it emptied, and what then?
    is_of_emptied: Callable[[int], Exists] | None = None
    clear: Callable[[Any], None] | None = None

    @property
    def name(self) -> str:
        return self.model._meta.label_lower


def _notification(app: App, row: Notification, marks: Marks) -> None:
    if marks.certain.are_in([each["recipient"] for each in row.skipped]):
        notifications.leave([row.pk], marks)
    else:
        notifications.scrub_labels(row, marks)
    if row.sender_id == marks.id:
        rewrite(row, sender_id="", sender=None)


def _snapshot(app: App, row: Snapshot, marks: Marks) -> None:
    """What others got is theirs, and stays. Only its other addressees and its sender go."""
    notifications.drop_sender(row, marks)
    if marks.are_in([row.content, row.data, row.overrides]):
        content, overrides = without_copies([row.content, row.overrides], marks)
        rewrite(row, content=content, overrides=overrides)
        empty_unshared([row.notification_id])


def _captured(app: App, row: CapturedMessage, marks: Marks) -> None:
    if row.recipient == marks.id or (not row.recipient and marks.is_address(row.address)):
        CapturedMessage.objects.filter(pk=row.pk).delete()
    else:
        rewrite(row, content=without_copies(row.content, marks))


def _entry(app: App, row: Entry, marks: Marks) -> None:
    rewrite(row, last_error=marks.scrub(row.last_error))
    if row.kind == Kind.EVENT:
        rewrite(row, values=marks.scrub(row.values))


def _channel_event(app: App, row: ChannelEvent, marks: Marks) -> None:
    rewrite(row, **{name: "" for name in LEDGER_IDS if marks.is_address(getattr(row, name))})


def _outcome(app: App, row: RecipientOutcome, marks: Marks) -> None:
    rewrite(row, unknown_id=marks.certain.scrub(row.unknown_id), detail=marks.scrub(row.detail))


# Whatever an import reports may quote its file.
_REPORTS = tuple(
    field.name
    for field in Import._meta.fields
    if isinstance(field, JSONField) and field.name != "options"
)


def _import(app: App, row: Import, marks: Marks) -> None:
    def scrubbed(report: Any) -> Any:
        if isinstance(report, dict):
            return {key: scrubbed(value) for key, value in report.items()}
        if isinstance(report, list):  # A quoted row goes whole, since its other cells are theirs.
            return [item for item in report if not is_theirs(item)]
        return marks.scrub(report)

    def is_theirs(item: Any) -> bool:
        return marks.are_in(item) or (isinstance(item, dict) and item.get("id") == marks.id)

    names = (*_REPORTS, "error_message")
    rewrite(row, **{name: scrubbed(getattr(row, name)) for name in names})
    rewrite(row, filename=marks.scrub(row.filename)[:255])


def _audit_record(app: App, row: AuditRecord, marks: Marks) -> None:
    named = rf"(^group |^cancel key |/recipients/|/subscribers/){re.escape(marks.id)}(?=$|/)"
    subject = re.sub(named, rf"\1{ERASED}", marks.scrub(row.subject))
    rewrite(row, subject=subject, before=marks.scrub(row.before), after=marks.scrub(row.after))


def _is_of_emptied_broadcast(app_id: int) -> Exists:
    job_id = repeats.AsId(Replace(OuterRef("subject"), Value("broadcast ")))
    return Exists(Broadcast.objects.filter(app=app_id, pk=job_id, name=ERASED))


def _clear_name(row: AuditRecord) -> None:
    states = {"before": row.before, "after": row.after}
    rewrite(row, **{key: state and state | {"name": ERASED} for key, state in states.items()})


# In this order: the later ones ask which notifications and broadcasts the earlier ones emptied.
TABLES = (
    Table(
        Broadcast,
        ("audience", "request", "composer"),
        lambda app, row, marks: scrub_broadcast(row, marks),
        id_lists=("id_lists__user_ids", "id_lists__exclude"),
        batch=50,
        is_locked_first=False,  # Its notification's lock comes before its own.
    ),
    Table(Segment, ("filter",), scrub_filter, batch=50),
    Table(
        FrozenFilter,
        ("filter",),
        scrub_filter,
        app="notification__app",
        stored_at=F("notification__created_at"),
        batch=50,
    ),
    Table(Notification, (*notifications.LABEL_COLUMNS, "sender_id"), _notification),
    Table(
        Snapshot,
        ("content", "data", "overrides", "app_settings"),
        _snapshot,
        app="notification__app",
        stored_at=F("notification__created_at"),
        batch=500,
    ),
    Table(
        Trigger,
        ("options", "cancel_key"),
        lambda app, row, marks: notifications.scrub_trigger(row, marks),
    ),
    Table(
        RecipientOutcome,
        ("unknown_id", "detail"),
        _outcome,
        app="broadcast__app",
        stored_at=F("broadcast__created_at"),
    ),
    Table(
        IdempotencyKey,
        ("result",),
        lambda app, row, marks: repeats.scrub_answer(app.pk, row, marks),
        app=None,
        stored_at=F("expires_at") - REQUEST_KEY_LIFETIME,
        key="expires_at",  # Keys that are kept for good hold only a row's number.
        is_of_emptied=partial(repeats.names_emptied, column="result", key="id"),
        clear=repeats.clear_answer,
    ),
    Table(
        Entry,
        ("values", "last_error"),
        _entry,
        is_of_emptied=partial(repeats.names_emptied, column="values", key="notification_id"),
        clear=repeats.clear_outgoing_event,
    ),
    Table(Attempt, ("error",), app="entry__app", stored_at=F("at")),
    Table(UnmatchedReceipt, ("error", "message_id"), app="account__app", stored_at=F("arrived_at")),
    Table(Circuit, ("error",), app="account__app", stored_at=F("account__created_at"), key="pk"),
    Table(Suppression, ("detail",)),
    Table(CapturedMessage, ("recipient", "address", "content"), _captured, batch=500),
    Table(ChannelEvent, LEDGER_IDS, _channel_event),
    Table(
        Event,
        ("event_id", "source", "data", "attributes", "error", "results", "recipients", "raw"),
        scrub_event,
        batch=500,
    ),
    Table(EventConflict, ("data",), app="event__app", batch=500),
    Table(Import, (*_REPORTS, "error_message", "filename"), _import, batch=50),
    Table(
        AuditRecord,
        (),
        _audit_record,
        batch=200,
        only=Q(action__in=_QUOTING_ACTIONS),
        is_of_emptied=_is_of_emptied_broadcast,
        clear=_clear_name,
    ),
)
