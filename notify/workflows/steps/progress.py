"""The in-memory state of a claimed run. Steps change it, and the runner saves it afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from core.models.rows import RecipientRow
from notify.workflows.models import OPEN, RunStatus, StepEvent

MAX_ERROR_CHARACTERS = 1000
MAX_EVENTS = 100
MAX_EVENTS_BYTES = 2 * 1024 * 1024


class ClaimedRun(NamedTuple):
    id: int
    version_id: int
    trigger_id: int
    recipient_id: int
    is_bulk: bool
    step: int
    wake_at: datetime | None
    history: list[dict[str, Any]]
    data_bytes: int
    has_own_data: bool
    wait_key: UUID | None


class TriggerRow(NamedTuple):
    id: int
    data: dict[str, Any]
    options: dict[str, Any]
    expires_at: datetime | None
    cancelled_at: datetime | None
    paused: bool
    tenant: str


@dataclass(slots=True)
class Gathered:
    """The current contents of the digest that a run has passed."""

    events: list[Mapping[str, Any]]
    count: int
    run_ids: list[int] = field(default_factory=list)  # One for each of `events`.
    # The first of those for which no message from before the digest has been read.
    unread: list[Mapping[str, Any]] = field(default_factory=list)
    unread_run_ids: list[int] = field(default_factory=list)
    unread_count: int = 0
    # Of the named steps before the digest, over all of its triggers.
    step_facts: dict[str, dict[str, bool]] = field(default_factory=dict)

    @property
    def by_run(self) -> dict[int, Mapping[str, Any]]:
        """Every event that a step can see."""
        events = dict(zip(self.run_ids, self.events, strict=True))
        return events | dict(zip(self.unread_run_ids, self.unread, strict=True))


@dataclass(slots=True)
class Progress:
    run: ClaimedRun
    workflow_code: str
    step_names: Sequence[str | None]  # One for each step of the workflow.
    step_templates: Sequence[str | None]
    origins: Sequence[Sequence[int]]  # See `Version.origins`.
    # After a digest, these two are those of its first trigger that is not cancelled or expired.
    trigger: TriggerRow
    own_data: Mapping[str, Any] | None
    gathered: Gathered | None
    person: RecipientRow
    now: datetime

    step: int
    wake_at: datetime | None
    status: str = RunStatus.WAITING
    digest_key: UUID | None = None
    wait_key: UUID | None = None
    # Set by a step that ends in its kind's `finish_batch`. No other step is taken in this batch.
    pending: object = None
    reason: str = ""
    error: str = ""
    failed_members: int = 0  # Runs of its digest that failed at its current step, and left it.
    added: list[dict[str, Any]] = field(default_factory=list)  # New history items.
    supposed_facts: dict[str, dict[str, bool]] | None = None  # Of a test run's steps, by name.

    @property
    def history(self) -> list[dict[str, Any]]:
        return [*self.run.history, *self.added]

    @property
    def data(self) -> dict[str, Any]:
        return {**self.trigger.data, **(self.own_data or {})}

    @property
    def digest_variables(self) -> dict[str, Any]:
        if self.gathered is None:
            return {}
        return {
            "events": self.gathered.events,
            "event_count": self.gathered.count,
            "unread_events": self.gathered.unread,
            "unread_count": self.gathered.unread_count,
        }

    @property
    def tenant(self) -> str:
        return self.trigger.tenant

    @property
    def has_several_triggers(self) -> bool:
        """Whether it represents a digest of more than one trigger."""
        return self.gathered is not None and self.gathered.count > 1

    @property
    def is_ready(self) -> bool:
        """Whether it can take a step now."""
        is_due = self.wake_at is not None and self.wake_at <= self.now
        return is_due and self.status == RunStatus.WAITING and self.pending is None

    @property
    def has_waited(self) -> bool:
        """Whether it began its current step in an earlier batch, and has waited there since."""
        last = self.run.history[-1] if self.run.history else {}
        return last.get("step") == self.step and last["event"] != StepEvent.FAILED

    def note(self, event: StepEvent, **details: Any) -> None:
        self.added.append({"at": self.now, "step": self.step, "event": event.value, **details})

    def go_on(self) -> None:
        self.step += 1
        if self.step == len(self.step_names):
            self.status = RunStatus.COMPLETED

    def skip(self, why: str) -> None:
        self.note(StepEvent.SKIPPED, detail=why)
        self.go_on()

    def cancel(self, reason: str) -> None:
        self.status, self.reason = RunStatus.CANCELLED, reason

    def fail(self, problem: str) -> None:
        name = self.step_names[self.step]
        problem = problem.replace("\x00", "")[:MAX_ERROR_CHARACTERS]
        self.note(StepEvent.FAILED, detail=problem)
        self.status = RunStatus.FAILED
        self.error = f"Step {self.step + 1}{f' ({name})' if name else ''}: {problem}"

    def as_row(self) -> dict[str, Any]:
        is_open = self.status in OPEN
        return {
            "id": self.run.id,
            "status": self.status,
            "step": self.step,
            "wake_at": self.wake_at if is_open else None,
            "history": self.history,
            "digest_key": self.digest_key,
            "wait_key": self.wait_key if is_open else None,
            "reason": self.reason,
            "error": self.error,
            "ended_at": None if is_open else self.now,
        }
