"""What retention and erasure may remove of workflows."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from core.db.batching import DELETE_BATCH, delete_in_batches, repeat
from core.db.deletion import id_set
from core.db.sql import Queries, database_now
from notify.workflows.models import (
    OPEN,
    EventArrival,
    Run,
    RunStatus,
    StepMessage,
    ThrottleWindow,
    Trigger,
    Version,
)

# For the triggers that have no runs yet: a broadcast that is scheduled, or being fanned out.
ARRIVALS_KEPT_AT_LEAST = timedelta(days=7)

queries = Queries(__file__)


def finished_runs() -> QuerySet[Run]:
    """A digest reads its events from the runs merged into it, so they stay as long as it does."""
    goes_on = Run.objects.filter(pk=OuterRef("merged_into"))
    return Run.objects.filter(~Exists(goes_on), ended_at__isnull=False)


def forget_notifications(ids: Collection[int]) -> None:
    """Whether they started runs, which must be gone by now, or were made by a step."""
    gone = id_set(ids)
    StepMessage.objects.filter(notification__in=gone).delete()
    StepMessage.objects.filter(trigger__in=gone).delete()
    Trigger.objects.filter(pk__in=gone).delete()


def forget_windows_of(recipient_id: int) -> None:
    ThrottleWindow.objects.filter(recipient=recipient_id).delete()


def rows_of_tenant(app_id: int, tenant: str) -> list[QuerySet[Any]]:
    """What is left of a tenant once its runs are gone. Its digests close empty."""
    return [m.objects.filter(app=app_id, tenant=tenant) for m in (ThrottleWindow, EventArrival)]


def delete_expired() -> None:
    """Throttle windows that have ended, and arrivals that no run can still ask for."""
    repeat(lambda: queries.execute("delete_ended_throttles", limit=DELETE_BATCH))
    latest = database_now() - ARRIVALS_KEPT_AT_LEAST
    waits = Version.objects.filter(steps__contains=[{"wait": {}}])
    for app_id in waits.values_list("app", flat=True).distinct():
        runs = Run.objects.filter(app=app_id, version__in=waits.filter(app=app_id))
        oldest = [
            runs.filter(may_go_on).aggregate(at=Min("trigger__created_at"))["at"] or latest
            for may_go_on in (Q(status__in=OPEN), Q(status=RunStatus.FAILED))
        ]
        delete_in_batches(EventArrival.objects.filter(app=app_id, at__lt=min(latest, *oldest)))
