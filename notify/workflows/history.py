"""A run's history in words, for `explain` and the admin."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from django.utils.translation import gettext as _

from core.locales import time_in_words
from core.models import Notification, Recipient
from notify.workflows.models import Run, RunStatus, StepEvent, StopReason
from notify.workflows.schemas import HistoryItem, RunOut
from notify.workflows.selectors import present
from notify.workflows.steps.numbers import step_label
from notify.workflows.steps.schema import KINDS

MAX_RUNS_EXPLAINED = 20


class Line(NamedTuple):
    at: datetime
    event: str
    detail: str
    reason: str | None = None
    notification_id: str | None = None


def lines_for(trigger: Notification, person: Recipient | None) -> list[Line]:
    """The history of one person's run, or of the first runs. It follows a run into its digest."""
    found = Run.objects.filter(trigger=trigger.pk).defer("data")
    runs = list(
        (found.filter(recipient=person) if person else found).order_by("pk")[:MAX_RUNS_EXPLAINED]
    )
    carriers = Run.objects.filter(pk__in=[run.merged_into_id for run in runs]).defer("data")
    goes_on = {run.id: run for run in present(list(carriers))}
    lines: list[Line] = []
    for run in present(runs):
        lines += lines_of(run)
        if run.ended_at and (carrier := goes_on.get(run.merged_into or "")):
            lines += [line for line in lines_of(carrier) if line.at >= run.ended_at]
    return lines


def lines_of(run: RunOut) -> Sequence[Line]:
    started = _("Run %(id)s of %(workflow)s, version %(version)d, started for %(recipient)s.")
    return [
        Line(run.created_at, "run_started", started % dict(run)),
        *(
            Line(item.at, f"step_{item.event}", _sentence(item), None, item.notification_id)
            for item in run.history
        ),
        *_last_line(run),
    ]


def _sentence(item: HistoryItem) -> str:
    words = {
        StepEvent.SKIPPED: _("%(step)s was skipped: %(detail)s"),
        StepEvent.FAILED: _("%(step)s failed: %(detail)s"),
    }
    for kind in KINDS.values():
        words.update(kind.history_texts(item.event_count or 0))
    named = {"step": step_label(item.step, item.name), "until": _time(item.until)}
    return words[item.event] % (dict(item) | named)


def _last_line(run: RunOut) -> Iterator[Line]:
    at = run.ended_at or (run.history[-1].at if run.history else run.created_at)
    event = f"run_{run.status}"
    if run.status == RunStatus.COMPLETED:
        yield Line(at, event, _("The run is complete."))
    elif run.status == RunStatus.MERGED:
        yield Line(at, event, _("Run %(merged_into)s goes on for its digest.") % dict(run))
    elif run.status == RunStatus.CANCELLED:
        yield Line(at, event, str(StopReason(run.reason or "cancelled").label), run.reason)
    elif run.status == RunStatus.PAUSED:
        yield Line(at, event, _("The run waits for its broadcast to be resumed."))
    elif run.status == RunStatus.WAITING and not run.history:
        due = {"time": _time(run.wake_at)}
        yield Line(at, event, _("The first step is due at %(time)s.") % due)


def _time(time: datetime | None) -> str:
    return time_in_words(time) if time else ""
