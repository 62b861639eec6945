"""Locks a batch of due runs, and loads all that their steps need in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from core.db.rows import load_rows
from core.db.sql import Queries, as_array, database_now
from core.models import App, Recipient
from core.models.rows import RecipientRow
from notify.workflows.definitions.active import Definition, definition_of
from notify.workflows.engine.digest_members import ENTERS_DIGEST, before_digests
from notify.workflows.models import Run, RunStatus, StopReason
from notify.workflows.steps.progress import (
    MAX_EVENTS,
    MAX_EVENTS_BYTES,
    ClaimedRun,
    Gathered,
    Progress,
    TriggerRow,
)

BATCH_SIZE = 500
MAX_BATCH_BYTES = 8 * 1024 * 1024

queries = Queries(__file__)


class Cause(NamedTuple):
    """A run whose data a claimed run uses: that run itself, or one merged into its digest."""

    run_id: int
    trigger_id: int
    data_bytes: int
    has_own_data: bool


@dataclass(slots=True)
class _Digest:
    events: list[Cause]
    count: int
    unread: list[Cause]
    unread_count: int
    step_facts: dict[str, dict[str, bool]]

    @property
    def causes(self) -> list[Cause]:
        return list(dict.fromkeys(self.events + self.unread))


class _OwnData(NamedTuple):
    id: int
    data: dict[str, Any]


def claim(app: App, *, is_bulk: bool) -> list[Progress]:
    """In the caller's transaction. A run that may not go on comes back stopped or paused."""
    rows = queries.rows("claim_runs", app=app.pk, is_bulk=is_bulk, limit=BATCH_SIZE)
    if not (runs := _next_in_order(app, [ClaimedRun(*row) for row in rows])):
        return []
    now = database_now()
    digests = _digests(app, runs, now)
    causes = list(_as_many_as_fit(runs, digests))
    every = [cause for _, some in causes for cause in some]
    shared = queries.rows("share_triggers", ids=as_array(c.trigger_id for c in every))
    triggers = {row[0]: TriggerRow(*row) for row in shared}
    own = load_rows(Run, _OwnData, [cause.run_id for cause in every if cause.has_own_data])
    own_data = dict(own.values())
    people = load_rows(Recipient, RecipientRow, {run.recipient_id for run, _ in causes})

    batch = []
    for run, (first, *others) in causes:
        workflow = definition_of(app, run.version_id)
        progress = Progress(
            run=run,
            workflow_code=workflow.code,
            step_names=workflow.step_names,
            step_templates=workflow.step_templates,
            origins=workflow.origins,
            trigger=triggers[first.trigger_id],
            own_data=own_data.get(first.run_id),
            gathered=None,
            person=people.get(run.recipient_id) or RecipientRow(active=False),
            now=now,
            step=run.step,
            wake_at=run.wake_at,
            wait_key=run.wait_key,
        )
        if digest := digests.get(run.id):
            if any(triggers[cause.trigger_id].cancelled_at for cause in (first, *others)):
                continue  # Cancelled while we waited for the lock. The next batch counts anew.
            progress.gathered = _gathered(digest, triggers, own_data)
        _hold_if_needed(progress, workflow)
        batch.append(progress)
    return batch


def _next_in_order(app: App, runs: list[ClaimedRun]) -> list[ClaimedRun]:
    """Leaves a run due while another worker has an older one of its recipient's."""
    if not (due := {run.id: run.wake_at for run in runs if run.wake_at}):
        return []
    lane = {"app": app.pk, "is_bulk": runs[0].is_bulk}
    rows = queries.rows("passed_over", **lane, before=max(due.values()), claimed=as_array(due))
    held: dict[int, datetime] = dict(rows)
    return [run for run in runs if due[run.id] <= held.get(run.recipient_id, due[run.id])]


def _digests(app: App, runs: Sequence[ClaimedRun], now: datetime) -> dict[int, _Digest]:
    """Read at each step, so that a trigger that is cancelled after the window still drops out."""
    carriers = [run for run in runs if any(h["event"] in ENTERS_DIGEST for h in run.history)]
    if not carriers:
        return {}
    causes: dict[int, list[Cause]] = defaultdict(list)
    counts, ids = {}, as_array(run.id for run in carriers)
    for run_id, *row, count in queries.rows("digest_events", ids=ids, now=now, limit=MAX_EVENTS):
        causes[run_id].append(Cause(*row))
        counts[run_id] = count
    earlier, found = before_digests(app, carriers, now, MAX_EVENTS), {}
    for run_id, count in counts.items():
        events = _listed(causes[run_id])
        digest = found[run_id] = _Digest(events, count, events, count, {})
        if before := earlier.get(run_id):
            digest.unread = _listed(Cause(*member[:4]) for member in before.unread[:MAX_EVENTS])
            digest.unread_count, digest.step_facts = count - before.read_count, before.step_facts
    return found


def _listed(causes: Iterable[Cause]) -> list[Cause]:
    used = 0
    return [cause for cause in causes if (used := used + cause.data_bytes) <= MAX_EVENTS_BYTES]


def _as_many_as_fit(
    runs: Sequence[ClaimedRun], digests: Mapping[int, _Digest]
) -> Iterator[tuple[ClaimedRun, list[Cause]]]:
    """Each run with its causes, until the data reaches `MAX_BATCH_BYTES`. The rest stay due."""
    bytes_left, counted = MAX_BATCH_BYTES, set()
    for run in sorted(runs, key=lambda run: run.id):
        itself = Cause(run.id, run.trigger_id, run.data_bytes, run.has_own_data)
        causes = digests[run.id].causes if run.id in digests else [itself]
        if run.id in digests or itself.has_own_data or run.trigger_id not in counted:
            bytes_left -= sum(cause.data_bytes for cause in causes)
            counted.add(run.trigger_id)
        yield run, causes
        if bytes_left <= 0:
            return


def _gathered(
    digest: _Digest, triggers: Mapping[int, TriggerRow], own_data: Mapping[int, Any]
) -> Gathered:
    data = {
        cause: triggers[cause.trigger_id].data | own_data.get(cause.run_id, {})
        for cause in digest.causes
    }
    return Gathered(
        events=[data[cause] for cause in digest.events],
        count=digest.count,
        run_ids=[cause.run_id for cause in digest.events],
        unread=[data[cause] for cause in digest.unread],
        unread_run_ids=[cause.run_id for cause in digest.unread],
        unread_count=digest.unread_count,
        step_facts=digest.step_facts,
    )


def _hold_if_needed(progress: Progress, workflow: Definition) -> None:
    trigger = progress.trigger
    if trigger.cancelled_at:
        progress.cancel(StopReason.CANCELLED)
    elif trigger.expires_at and trigger.expires_at <= progress.now:
        progress.cancel(StopReason.EXPIRED)
    elif workflow.is_deleted:
        progress.cancel(StopReason.WORKFLOW_DELETED)
    elif not progress.person.active:
        progress.cancel(StopReason.INACTIVE)
    elif trigger.paused:
        progress.status = RunStatus.PAUSED
