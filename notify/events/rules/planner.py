"""Matches events with rules and evaluates their expressions, a batch at a time. Writes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from channels.transport.redaction import shorten
from core.models import App
from core.rendering import RenderFailure
from core.rendering.expressions import evaluate, holds
from core.revision import per_revision
from core.schemas import MAX_ID_LENGTH
from notify.events.models import Event, Rule
from notify.events.patterns import matches
from notify.events.rules.schemas import SEND_EXPRESSIONS
from notify.events.vocabulary import Action, Reason, Status

# Without these a rule cannot act. Any other value that the event lacks is left unset.
ESSENTIAL = ("to", "topic", "audience")
UNDEFINED = "` is undefined"

Path = tuple[str, ...]


@dataclass(slots=True)
class Step:
    """One rule's work for one event. It has a status once it has ended."""

    rule: Rule
    event: Event
    values: dict[str, Any] = field(default_factory=dict)
    status: str = ""
    reason: str = ""
    error: str = ""
    notification_ids: list[int] = field(default_factory=list)
    broadcast_id: int | None = None
    reached: list[str] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)  # Those whose watchers a fan-out will reach.
    skipped: list[dict[str, str]] = field(default_factory=list)
    # By person, the fields and topics that later events have set. A retry leaves them alone.
    newer: dict[str, set[Path]] = field(default_factory=dict)

    def end(self, status: str, reason: str = "", error: str = "") -> None:
        self.status, self.reason, self.error = status, reason, error and shorten(error)

    @property
    def targets(self) -> list[Any]:
        return as_list(self.values.get("to"))

    @property
    def people(self) -> set[str]:
        """The ids among its targets."""
        given = (each.get("id") if isinstance(each, dict) else each for each in self.targets)
        return set(filter(None, map(_as_id, given)))

    @property
    def excluded(self) -> set[str]:
        """The ids that its topics leave out."""
        lists = (as_list(each.get("exclude")) for each in self.targets if isinstance(each, dict))
        return set(filter(None, (_as_id(each) for ids in lists for each in ids)))

    def still_due(self, *path: str) -> list[str]:
        """Those whom it reached, less any for whom a later event has set this."""
        return [name for name in self.reached if path not in self.newer.get(name, ())]

    def result(self) -> dict[str, Any]:
        """As the event keeps it."""
        fields = {
            "rule": self.rule.code,
            "action": self.rule.action,
            "status": self.status,
            "reason": self.reason,
            "error": self.error,
            "notification_ids": self.notification_ids,
            "broadcast_id": self.broadcast_id,
        }
        return {name: value for name, value in fields.items() if value}


def as_list(value: Any) -> list[Any]:
    """One value or many, less the nulls."""
    return [each for each in (value if isinstance(value, list) else [value]) if each is not None]


def people_named(event: Event, steps: Sequence[Step]) -> list[str]:
    named = set(event.recipients).union(*(step.people | step.excluded for step in steps))
    subject = _as_id(event.attributes.get("subject"))
    return sorted(named | {subject} if subject else named)


def _as_id(value: Any) -> str:
    return str(value) if type(value) in (str, int) and len(str(value)) <= MAX_ID_LENGTH else ""


@per_revision
def rules_of(app: App) -> Sequence[Rule]:
    """The enabled ones, in the order in which they run."""
    rules = Rule.objects.filter(app=app, enabled=True)
    return sorted(rules, key=lambda rule: (Action.values.index(rule.action), rule.code))


def plan(app: App, events: Sequence[Event], rules: Sequence[Rule] = ()) -> list[list[Step]]:
    """The steps of each event, by the app's rules or by those given."""
    planned: list[list[Step]] = [[] for _ in events]
    types = {event.type for event in events}
    for rule in rules or rules_of(app):
        if not (wanted := {each for each in types if matches(rule.event_type, each)}):
            continue
        steps = {n: Step(rule, event) for n, event in enumerate(events) if event.type in wanted}
        _evaluate(rule, list(steps.values()))
        for n, step in steps.items():
            planned[n].append(step)
    return planned


def _evaluate(rule: Rule, steps: Sequence[Step]) -> None:
    contexts = [_context(step.event) for step in steps]
    if condition := rule.definition.get("when"):
        for step, verdict in zip(steps, holds(condition, contexts), strict=True):
            if isinstance(verdict, RenderFailure):
                step.end(Status.FAILED, Reason.RENDER_ERROR, f"when: {verdict}")
            elif not verdict:
                step.end(Status.IGNORED, Reason.CONDITION)
    for path, expression in expressions_in(rule.definition):
        # Even a step that has ended says whom its event is about.
        asked = [n for n, step in enumerate(steps) if not step.status or path == ("to",)]
        values = evaluate(expression, [contexts[n] for n in asked]) if asked else []
        for n, value in zip(asked, values, strict=True):
            _keep(steps[n], path, value)


def _keep(step: Step, path: Path, value: Any) -> None:
    if not isinstance(value, RenderFailure):
        parent = step.values
        for name in path[:-1]:
            if not isinstance(parent.get(name), dict):
                parent[name] = {}
            parent = parent[name]
        parent[path[-1]] = value
    elif not step.status and (path[0] in ESSENTIAL or not value.reason.endswith(UNDEFINED)):
        step.end(Status.FAILED, Reason.RENDER_ERROR, f"{'.'.join(path)}: {value}")


def _context(event: Event) -> dict[str, Any]:
    own = {"id": event.event_id, "source": event.source, "type": event.type, "data": event.data}
    return {"extensions": event.attributes, **event.attributes, **own}


def expressions_in(definition: Mapping[str, Any]) -> Iterator[tuple[Path, str]]:
    """Each but the condition, with the path of its value."""
    for name in ESSENTIAL:
        if isinstance(definition.get(name), str):
            yield (name,), definition[name]
    for name in ("data", *SEND_EXPRESSIONS):
        yield from _within((name,), definition.get(name))
    for name, given in sorted(definition.get("fields", {}).items()):
        yield from _within(("fields", *name.split(".", 1)), given)


def _within(path: Path, given: str | dict[str, str] | None) -> Iterator[tuple[Path, str]]:
    if isinstance(given, dict):
        yield from (((*path, name), expression) for name, expression in given.items())
    elif given:
        yield path, given
