"""Keeps a retry or a replay from undoing what has happened since its event came."""

from collections.abc import Iterator, Sequence

from core.models import App, AuditRecord
from notify.events.models import Event
from notify.events.rules.planner import Path, Step, as_list, plan
from notify.events.vocabulary import Action, Reason, Status

MAX_NEWER_EVENTS = 1000


def skip_deleted_tenants(app: App, steps: Sequence[Step]) -> None:
    """A send would make its tenant again. The audit log is all that remembers a deleted one."""
    named = [
        (step, f"tenant {step.values['tenant']}")
        for step in steps
        if not step.status and type(step.values.get("tenant")) in (str, int)
    ]
    deletions = AuditRecord.objects.filter(
        app=app, action="tenant.delete", subject__in={subject for _, subject in named}
    )
    latest = dict(deletions.order_by("pk").values_list("subject", "created_at"))
    for step, subject in named:
        if subject in latest and latest[subject] >= step.event.created_at:
            step.end(Status.SKIPPED, Reason.ERASED)


def note_newer_changes(app: App, steps: Sequence[Step]) -> None:
    """Fills each step's `newer`, by evaluating the rules of later events about its people."""
    changes = [step for step in steps if not step.status and step.rule.action != Action.SEND]
    if not (people := set().union(*(step.people for step in changes))):
        return
    events = Event.objects.filter(
        app=app, pk__gt=min(step.event.pk for step in changes), recipients__overlap=sorted(people)
    )
    for planned in plan(app, list(events.order_by("-pk")[:MAX_NEWER_EVENTS])):
        for later in filter(_has_done_its_work, planned):
            for step in changes:
                for name in step.people & later.people if later.event.pk > step.event.pk else ():
                    step.newer.setdefault(name, set()).update(_changed_by(later))


def _has_done_its_work(step: Step) -> bool:
    statuses = {result["rule"]: result["status"] for result in step.event.results}
    return not step.status and statuses.get(step.rule.code) == Status.PROCESSED


def _changed_by(step: Step) -> Iterator[Path]:
    if step.rule.action == Action.UPSERT_RECIPIENT:
        for name, value in step.values.get("fields", {}).items():
            if name == "attributes" and isinstance(value, dict):
                yield from ((name, key) for key in value)
            else:
                yield (name,)
    elif step.rule.action == Action.DEACTIVATE_RECIPIENT:
        yield ("active",)
    elif step.rule.action != Action.SEND:
        yield from (("topic", str(code)) for code in as_list(step.values.get("topic")))
