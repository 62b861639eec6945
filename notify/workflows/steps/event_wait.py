"""The `wait` step kind: a run sleeps until its timeout, unless `arrivals` wakes it sooner."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from enum import Enum, auto
from typing import Any, Self
from uuid import UUID

from django.utils.translation import gettext as _
from pydantic import Field

from core.db.idempotency import fingerprint
from core.db.sql import Queries, as_json
from core.models import App
from core.rendering import check_expression
from core.rendering.variables import reads_of
from notify.workflows.models import StepEvent
from notify.workflows.steps.base import DIGEST_VARIABLES, Expression, StepKind
from notify.workflows.steps.conditions import values_of
from notify.workflows.steps.keys import comparable
from notify.workflows.steps.progress import Progress
from notify.workflows.steps.waits import MAX_WAIT_SECONDS, duration

_ONLY_OF_A_RUN = ("recipient", "steps", "tenant", *DIGEST_VARIABLES)

queries = Queries(__file__)


class _Asking(Enum):
    ON_ENTRY = auto()
    ON_WAKING = auto()


def arrival_key(app: App, event: str, event_key: str, value: Any) -> UUID:
    """What a run and an event have in common when the one waits for the other."""
    return fingerprint(app, "wait", event, event_key, comparable(value))


class EventWait(StepKind):
    """Goes on when an event with the same key has arrived, or at the timeout."""

    icon = "hourglass_top"
    expression_fields = ("key",)
    facts = (*StepKind.facts, "arrived")

    event: str = Field(min_length=1, max_length=255, description="A type. `*` is any text.")
    key: Expression = Field(description="Read from the run and, without `event_key`, the event.")
    event_key: Expression | None = Field(None, description="Where the event has it, if elsewhere.")
    seconds: int = Field(ge=0, le=MAX_WAIT_SECONDS, description="The timeout.")

    @property
    def awaited(self) -> tuple[str, str]:
        """The event's type, and the expression for its key."""
        return self.event, self.event_key or self.key

    def problems(self, app: App) -> Iterator[tuple[str, str]]:
        expression = self.awaited[1]
        try:
            check_expression(expression)
        except ValueError as error:
            if self.event_key:  # `key` is checked with the other expressions.
                yield "event_key", str(error)
            return
        reads = reads_of([f"{{{{ {expression} }}}}"])
        absent = [name for name in _ONLY_OF_A_RUN if name in reads]
        if absent:
            hint = "Say where the event has the key, such as `subject` or `data.user_id`."
            yield "event_key", f"An event has no `{absent[0]}`. {hint}"

    @classmethod
    def run(cls, app: App, work: Sequence[tuple[Self, list[Progress]]]) -> None:
        for step, runs in work:
            for progress, value in step.key_values(app, runs):
                progress.wait_key = arrival_key(app, *step.awaited, value)
                progress.wake_at = progress.now + timedelta(seconds=step.seconds)
                progress.pending = _Asking.ON_ENTRY
                progress.note(StepEvent.AWAITED, until=progress.wake_at, detail=step.event)

    def key_values(self, app: App, runs: list[Progress]) -> Iterator[tuple[Progress, Any]]:
        """A run that has none is failed, and left out."""
        return values_of(app, "wait.key", self.key, runs, self._key_problem)

    def _key_problem(self, value: object) -> str | None:
        return f"`{self.key}` is null." if value is None else None

    def resume(self, progress: Progress) -> None:
        progress.pending = _Asking.ON_WAKING

    @classmethod
    def finish_batch(cls, app: App, batch: Sequence[Progress]) -> None:
        if not (asking := [each for each in batch if isinstance(each.pending, _Asking)]):
            return
        queries.execute("hold_off_waking")
        rows = [
            {"id": p.run.id, "key": p.wait_key, "tenant": p.tenant, "until": p.wake_at}
            for p in asking
        ]
        arrived = set(queries.column("runs_with_arrivals", app=app.pk, rows=as_json(rows)))
        for progress in asking:
            has_arrived = progress.run.id in arrived
            if has_arrived or progress.pending is _Asking.ON_WAKING:
                progress.note(StepEvent.ARRIVED if has_arrived else StepEvent.TIMED_OUT)
                progress.wait_key = None
                progress.wake_at = min(progress.wake_at or progress.now, progress.now)
                progress.go_on()

    def describe(self) -> tuple[str, str]:
        note = _("With the same %(key)s, for at most %(duration)s")
        title = _("Wait for the event %(event)s") % {"event": self.event}
        return title, note % {"key": self.key, "duration": duration(self.seconds)}

    @classmethod
    def history_texts(cls, event_count: int) -> Mapping[StepEvent, str]:
        return {
            StepEvent.AWAITED: _("%(step)s waits for the event %(detail)s until %(until)s."),
            StepEvent.ARRIVED: _("%(step)s got its event."),
            StepEvent.TIMED_OUT: _("%(step)s got no event in time."),
        }
