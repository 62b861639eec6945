"""The kinds of row that retention removes: when each is finished, and what goes with it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, Model, OuterRef, QuerySet
from django.db.models.functions import Greatest

from core.db.deletion import delete_rows, id_set
from core.models import Notification
from inbox.models import InboxMessage
from notify.broadcasts.failed_runs import record_failed_runs
from notify.broadcasts.models import Broadcast, RecipientOutcome
from notify.broadcasts.models import Status as BroadcastStatus
from notify.events.models import Event
from notify.events.vocabulary import Status as EventStatus
from notify.privacy.notifications import delete_notifications
from notify.retention import records
from notify.sending.watchers.selectors import has_fan_out
from notify.workflows.cleanup import finished_runs
from notify.workflows.models import Run, StepMessage
from outbox.models import Attempt, Entry, PendingErasure
from outbox.queue.states import UNFINISHED
from outbox.queue.transitions import delete_entries

# A failed broadcast can be resumed, and its rows record whom it has already reached.
BROADCAST_IS_OVER = (
    BroadcastStatus.COMPLETED,
    BroadcastStatus.CANCELLED,
    BroadcastStatus.RECALLED,
)


@dataclass(frozen=True)
class Kind:
    name: str
    setting: str  # The field of `core.app_settings.Retention` that holds its days.
    finished: QuerySet[Any]  # With the alias `ended_at`, from which the days run.
    app: str = "app"
    # A time that is no later than the row's insertion. Keys rise, so a young row ends the scan.
    born: str = "created_at"
    batch: int = 2000
    delete: Callable[[Collection[int]], Any] | None = None
    describe: Callable[[QuerySet[Any]], Iterable[dict[str, Any]]] = records.plain

    @property
    def model(self) -> type[Model]:
        return self.finished.model


def _is_at_rest(notification: str) -> list[Any]:
    """Its fan-out, if any, is over; and what is sensitive in it is gone, so fit to archive."""
    jobs = Broadcast.objects.filter(notification=OuterRef(notification))
    return [
        ~Exists(jobs.exclude(status__in=BROADCAST_IS_OVER)),
        ~has_fan_out(notification),
        ~Exists(PendingErasure.objects.filter(notification=OuterRef(notification))),
    ]


def _delete_runs(ids: Collection[int]) -> None:
    record_failed_runs(ids)
    delete_rows(Run.objects.filter(pk__in=id_set(ids)))


# In this order: a notification goes only when nothing points at it any more.
KINDS = (
    Kind(
        "attempts",
        "attempts_days",
        Attempt.objects.exclude(entry__status__in=UNFINISHED).alias(ended_at=F("at")),
        app="entry__app",
        born="at",
    ),
    Kind(
        "entries",
        "entries_days",
        Entry.objects.exclude(status__in=UNFINISHED)
        .filter(*_is_at_rest("notification"))
        .alias(ended_at=F("updated_at")),
        delete=delete_entries,
        describe=records.entries,
    ),
    Kind(
        "inbox_messages",
        "inbox_days",
        InboxMessage.objects.filter(*_is_at_rest("notification")).alias(ended_at=F("visible_at")),
        app="notification__app",
        born="notification__created_at",
        describe=records.with_recipient,
    ),
    Kind(
        "events",
        "events_days",
        Event.objects.exclude(status=EventStatus.FAILED).alias(ended_at=F("updated_at")),
        batch=500,
        describe=records.events,
    ),
    Kind(
        "broadcast_outcomes",
        "entries_days",
        RecipientOutcome.objects.filter(broadcast__status__in=BROADCAST_IS_OVER).alias(
            ended_at=Greatest(
                "broadcast__created_at", "broadcast__started_at", "broadcast__completed_at"
            )
        ),
        app="broadcast__app",
        born="broadcast__created_at",
        describe=records.with_recipient,
    ),
    Kind(
        "workflow_runs",
        "workflow_runs_days",
        finished_runs(),
        delete=_delete_runs,
        describe=records.with_recipient,
    ),
    Kind(
        "notifications",
        "entries_days",
        Notification.objects.filter(
            ~Exists(Entry.objects.filter(notification=OuterRef("pk"))),
            ~Exists(InboxMessage.objects.filter(notification=OuterRef("pk"))),
            ~Exists(RecipientOutcome.objects.filter(broadcast__notification=OuterRef("pk"))),
            ~Exists(Run.objects.filter(trigger=OuterRef("pk"))),
            ~Exists(
                StepMessage.objects.filter(
                    trigger=OuterRef("pk"), notification__parent_broadcast=OuterRef("pk")
                )
            ),
            ~Exists(Broadcast.objects.archived().filter(notification=OuterRef("pk"))),
            *_is_at_rest("pk"),
        ).alias(ended_at=Greatest("created_at", "send_at", "broadcast__completed_at")),
        batch=1000,  # Fewer, since each may have attachments.
        delete=delete_notifications,
        describe=records.notifications,
    ),
)
