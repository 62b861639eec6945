"""A test run: takes one person through steps in memory, with the waits skipped.

Conditions, templates and routing are those of real runs. No run is stored, so no digest, throttle
window or count of a step knows of it. What only time could tell, the tester supposes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from django.db import transaction

from core import audit
from core.db.rows import load_rows
from core.db.sql import database_now
from core.errors import NotifyError, Unavailable
from core.models import App, Recipient
from core.models.rows import RecipientRow
from core.vocabulary import Channel
from notify.pipeline.dispatcher import dispatch, entries_for
from notify.pipeline.storage import store
from notify.preferences.types import register_types
from notify.workflows.models import StepEvent
from notify.workflows.sending.messages import Message
from notify.workflows.steps.conditions import runs_meeting
from notify.workflows.steps.digest_windows import Joining
from notify.workflows.steps.digests import Digest
from notify.workflows.steps.event_wait import EventWait
from notify.workflows.steps.facts import Delivery, facts_of
from notify.workflows.steps.keys import window_keys
from notify.workflows.steps.progress import ClaimedRun, Gathered, Progress, TriggerRow
from notify.workflows.steps.schema import Step
from notify.workflows.steps.send import Send, message_for
from notify.workflows.steps.throttle import Throttle
from notify.workflows.steps.waits import Delay
from outbox.queue.enqueue import NewEntry
from outbox.queue.states import Status

PRODUCER = "workflow-test"


class Supposed(StrEnum):
    """What comes of a step. Otherwise a message is delivered but unread, and no event comes."""

    READ = "read"
    FAILED = "failed"
    ARRIVED = "arrived"


@dataclass(frozen=True)
class Case:
    person: Recipient
    data: dict[str, Any] = field(default_factory=dict)
    tenant: str = ""
    supposed: Mapping[int, str] = field(default_factory=dict)  # By the step's index.
    digest_size: int = 1  # Each of its triggers has the same data.


@dataclass
class Outcome:
    index: int
    event: StepEvent
    detail: str = ""  # Why it failed, or was skipped although its condition held.
    until: datetime | None = None
    event_count: int = 0
    message: Message | None = None
    entries: list[NewEntry] = field(default_factory=list)

    @property
    def reaches_person(self) -> bool:
        if self.message is None or self.message.addressees[0].destination:
            return False
        return self.message.plan.inbox or any(e.status == Status.PENDING for e in self.entries)


def try_steps(app: App, steps: Sequence[Step], case: Case) -> list[Outcome]:
    """What each step would do, up to the first that fails. It writes nothing."""
    if refusal := next(_refusals(app, steps, case.data), None):
        return [refusal]
    progress = _start(steps, case)
    facts = progress.supposed_facts = {}
    outcomes, has_read = [], False
    for index, step in enumerate(steps):
        progress.step, progress.added = index, []
        outcome = Outcome(index, StepEvent.SKIPPED)
        if runs_meeting(app, step.condition, [progress]):
            _take(app, step, progress, case, outcome, has_read=has_read)
            outcome.detail = progress.added[-1].get("detail", "") if progress.added else ""
        outcomes.append(outcome)
        if progress.error:
            outcome.event, outcome.detail = StepEvent.FAILED, progress.added[-1]["detail"]
            break
        own = _facts(outcome, case.supposed.get(index))
        has_read |= own["read"]
        if step.name:
            facts[step.name] = own
        progress.now = max(progress.now, outcome.until or progress.now)
    return outcomes


@transaction.atomic
def send_to_person(app: App, outcomes: Sequence[Outcome]) -> list[int]:
    """Send a test's messages now, as ordinary notifications, and return their ids.

    They go to its person alone: not to a destination, and not to a template's `cc` or `bcc`.
    """
    messages = [each.message for each in outcomes if each.message and each.reaches_person]
    if not messages:
        return []
    for message in messages:
        for snapshot in message.content.snapshots.values():
            snapshot.content = _without_copies(snapshot.content or {})
    made = [message.plan.notification for message in messages]
    register_types(app, [(notification, True) for notification in made])
    now = store([(m.plan.notification, m.content.snapshots.values(), ()) for m in messages])
    dispatch([(message.plan, message.addressees) for message in messages], now)
    for notification in made:
        audit.record(app, "workflow.test", f"notification {notification.id}")
    return [notification.id for notification in made]


def _refusals(app: App, steps: Sequence[Step], data: Mapping[str, Any]) -> Iterator[Outcome]:
    """A real send with such data would start no run at all."""
    variables = dict(data)
    for index, step in enumerate(steps):
        try:
            step.kind.check_data(app, variables, is_conditional=bool(step.condition))
        except Unavailable:
            raise
        except NotifyError as error:
            yield Outcome(index, StepEvent.FAILED, error.message)


def _start(steps: Sequence[Step], case: Case) -> Progress:
    now, person_id = database_now(), case.person.pk
    options = {"producer": PRODUCER, "tenant": case.tenant or None}
    return Progress(
        run=ClaimedRun(0, 0, 0, person_id, False, 0, now, [], 0, False, None),
        workflow_code="",
        step_names=[step.name for step in steps],
        step_templates=[step.send.template if step.send else None for step in steps],
        origins=[[0, index] for index in range(len(steps))],
        trigger=TriggerRow(0, case.data, options, None, None, False, case.tenant),
        own_data=None,
        gathered=None,
        person=load_rows(Recipient, RecipientRow, [person_id])[person_id],
        now=now,
        step=0,
        wake_at=now,
    )


def _take(
    app: App, step: Step, progress: Progress, case: Case, outcome: Outcome, *, has_read: bool
) -> None:
    """Fill in `outcome`. An expression or a template that fails leaves its error in `progress`."""
    match kind := step.kind:
        case Send():
            if message := message_for(app, kind, progress):
                outcome.event, outcome.message = StepEvent.SENT, message
                mailings = [(message.plan, message.addressees)]
                outcome.entries = entries_for(mailings, database_now(), dry_run=True)
        case Delay():
            for _progress, until in kind.deadlines(app, [progress]):
                outcome.event, outcome.until = StepEvent.DELAYED, max(until, progress.now)
        case EventWait():
            list(kind.key_values(app, [progress]))
            if case.supposed.get(outcome.index) == Supposed.ARRIVED:
                outcome.event = StepEvent.ARRIVED
            else:
                outcome.event = StepEvent.TIMED_OUT
                outcome.until = progress.now + timedelta(seconds=kind.seconds)
        case Throttle():
            list(window_keys(app, "throttle", kind.key, [progress]))
            outcome.event = StepEvent.PASSED
        case Digest():
            for _progress, joining in kind.joinings(app, [progress]):
                _gather(joining, progress, case, outcome, has_read=has_read)
        case _:
            raise NotImplementedError(f"A test run cannot take a {step.kind_name} step.")


def _gather(
    joining: Joining | str, progress: Progress, case: Case, outcome: Outcome, *, has_read: bool
) -> None:
    size = case.digest_size
    if isinstance(joining, str) or (joining.is_leading and size == 1):
        outcome.event, size = StepEvent.RELEASED, 1
    else:
        is_full = bool(joining.max_count and size >= joining.max_count)
        size = min(size, joining.max_count or size)
        outcome.event = StepEvent.DIGESTED
        outcome.until = progress.now if is_full else joining.closes_at
    outcome.event_count, unread = size, 0 if has_read else size
    # All under one id, so a faulty one fails the digest whole, and no row is looked for.
    events: list[Mapping[str, Any]] = [case.data] * size
    progress.gathered = Gathered(events, size, [0] * size, events[:unread], [0] * unread, unread)


def _facts(outcome: Outcome, supposed: str | None) -> dict[str, bool]:
    is_read = supposed == Supposed.READ
    status = Status.DEAD if supposed == Supposed.FAILED else Status.DELIVERED
    deliveries = [
        Delivery(entry.channel, status, "", is_read, None)
        if entry.status == Status.PENDING
        else Delivery(entry.channel, entry.status, entry.reason, None, None)
        for entry in outcome.entries
    ]
    has_copy = outcome.reaches_person and outcome.message and outcome.message.plan.inbox
    return facts_of(outcome.event, deliveries, is_read if has_copy else None)


def _without_copies(content: Mapping[str, Any]) -> dict[str, Any]:
    overrides = content.get("overrides") or {}
    if not (email := overrides.get(Channel.EMAIL)):
        return dict(content)
    own = {name: value for name, value in email.items() if name not in ("cc", "bcc")}
    return {**content, "overrides": {**overrides, Channel.EMAIL.value: own}}
