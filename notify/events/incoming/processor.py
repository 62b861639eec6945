"""Runs the rules of stored events, and records their outcomes."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db import transaction

from core import metrics
from core.db.batching import isolate_failures
from core.db.sql import Queries, as_array, as_json
from core.models import App
from notify.events.incoming.late_runs import note_newer_changes, skip_deleted_tenants
from notify.events.models import Event
from notify.events.rules.planner import people_named, plan
from notify.events.rules.runner import run
from notify.events.subscriptions.listeners import announce_dead
from notify.events.vocabulary import Reason, Status
from outbox.retry.policy import policy_of

# An event has the first of these that any of its rules has.
PRECEDENCE = (Status.FAILED, Status.PROCESSED, Status.SKIPPED, Status.IGNORED)

logger = logging.getLogger(__name__)
queries = Queries(__file__)


@dataclass(slots=True)
class Outcome:
    event: Event
    status: str
    reason: str = ""
    error: str = ""
    results: list[dict[str, Any]] = field(default_factory=list)
    recipients: list[str] = field(default_factory=list)
    tenants: list[Any] = field(default_factory=list)  # What its rules gave as `tenant`.


def process(app: App, events: Sequence[Event], keep: Collection[str] = ()) -> list[Outcome]:
    """In the caller's transaction. A rule whose earlier result is among `keep` is not run again."""
    if not events:
        return []
    return isolate_failures(events, partial(_run_rules, app, keep), partial(_record_crash, app))


def mark_undecodable(app: App, events: Sequence[Event]) -> None:
    if events:
        _store(app, [Outcome(each, Status.DEAD, Reason.UNDECODABLE, each.error) for each in events])


def _record_crash(app: App, event: Event, error: Exception) -> list[Outcome]:
    logger.error("The rules of event %s broke off.", event.pk, exc_info=error)
    problem = f"The rules broke off: {type(error).__name__}."
    people = people_named(event, [])
    outcome = Outcome(event, Status.FAILED, Reason.INTERNAL_ERROR, problem, event.results, people)
    _store(app, [outcome])
    return [outcome]


@transaction.atomic
def _run_rules(app: App, keep: Collection[str], events: Sequence[Event]) -> list[Outcome]:
    app = copy(app)  # A send may give the app a revision that is then rolled back.
    kept = [{r["rule"]: r for r in event.results if r["status"] in keep} for event in events]
    planned = [
        [step for step in steps if step.rule.code not in done]
        for steps, done in zip(plan(app, events), kept, strict=True)
    ]
    all_steps = [step for steps in planned for step in steps]
    if keep:  # They have run before.
        skip_deleted_tenants(app, all_steps)
        note_newer_changes(app, all_steps)
    run(app, all_steps)
    outcomes = []
    for event, steps, done in zip(events, planned, kept, strict=True):
        results = [*done.values(), *(step.result() for step in steps)]
        outcome = Outcome(event, Status.IGNORED, Reason.NO_RULE, "", results)
        outcome.recipients = people_named(event, steps)
        outcome.tenants = [step.values.get("tenant") for step in steps]
        if results:
            first = min(results, key=lambda result: PRECEDENCE.index(result["status"]))
            outcome.status = first["status"]
            outcome.reason, outcome.error = first.get("reason", ""), first.get("error", "")
        outcomes.append(outcome)
    _store(app, outcomes)
    return outcomes


def _store(app: App, outcomes: Sequence[Outcome]) -> None:
    rows = [_row(app, outcome) for outcome in outcomes]
    ids = as_array(row["id"] for row in rows)
    queries.execute("store_outcomes", rows=as_json(rows), ids=ids)
    dead = [outcome for outcome in outcomes if outcome.status == Status.DEAD]
    announce_dead(app, [(outcome.event, outcome.reason) for outcome in dead])
    transaction.on_commit(lambda: _count(app, outcomes))


def _row(app: App, outcome: Outcome) -> dict[str, Any]:
    retries, wait = outcome.event.retry_count, None
    if outcome.status == Status.FAILED:
        policy = policy_of(app)
        if retries < policy.max_retry:
            wait = policy.backoff(retries, urgent=False)
        else:
            outcome.status = Status.DEAD
    return {
        "id": outcome.event.pk,
        "status": outcome.status,
        "reason": outcome.reason,
        "error": outcome.error,
        "results": outcome.results,
        "recipients": outcome.recipients,
        "retry_count": retries,
        "wait": wait,
    }


def _count(app: App, outcomes: Sequence[Outcome]) -> None:
    for status, count in Counter(outcome.status for outcome in outcomes).items():
        metrics.events.add(app.code, str(status), amount=count)
