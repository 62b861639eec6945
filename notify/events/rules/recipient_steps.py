"""The actions of rules that change recipients and their topics."""

from collections.abc import Sequence

from pydantic import Field

from core.errors import Invalid
from core.models import App
from core.schemas import Code, ExternalId, Input, parse
from inbox.actions import archive_all
from notify.events.rules.planner import Path, Step, as_list
from notify.events.rules.refusals import failing
from notify.events.vocabulary import Action, Reason, Status
from notify.preferences.models import Topic, TopicKind
from notify.preferences.topics import MAX_SUBSCRIBERS_A_CALL, add_subscribers, remove_subscribers
from notify.recipients.actions import find_recipients, save_batch, save_recipients
from notify.recipients.schemas import MAX_TOPICS, RecipientIn
from notify.sending.drafts import UNKNOWN


class Concerned(Input):
    to: list[ExternalId] = Field(max_length=MAX_SUBSCRIBERS_A_CALL)
    topic: list[Code] = Field(max_length=MAX_TOPICS)


def change_recipients(app: App, action: str, steps: Sequence[Step]) -> None:
    concerned: list[tuple[Step, Concerned]] = []
    for step in steps:
        with failing(step):
            topics = as_list(step.values.get("topic"))
            who = parse(Concerned, {"to": step.targets, "topic": topics})
            if who.to:
                concerned.append((step, who))
            else:
                step.end(Status.SKIPPED, Reason.NO_RECIPIENTS)
    if action == Action.UPSERT_RECIPIENT:
        _upsert(app, concerned)
        return
    known = find_recipients(app, {name for _, who in concerned for name in who.to})
    for step, who in concerned:
        step.reached = [name for name in who.to if name in known]
        step.skipped = [{"recipient": n, "reason": UNKNOWN} for n in who.to if n not in known]
        if not step.reached:
            step.end(Status.SKIPPED, Reason.UNKNOWN_RECIPIENT)
            continue
        if action == Action.DEACTIVATE_RECIPIENT:
            _deactivate(app, step)
        elif action == Action.SUBSCRIBE:
            kind = step.rule.definition.get("topic_kind", TopicKind.LIST)
            for code in who.topic:
                add_subscribers(app, code, step.still_due("topic", code), kind=kind)
        else:
            for topic in Topic.objects.filter(app=app, code__in=who.topic):
                remove_subscribers(topic, step.still_due("topic", topic.code))
        step.end(Status.PROCESSED)


def _upsert(app: App, concerned: Sequence[tuple[Step, Concerned]]) -> None:
    changes: list[RecipientIn] = []
    owners: list[Step] = []
    for step, who in concerned:
        with failing(step):
            fields = step.values.get("fields", {})
            changes += [_change(name, _without(fields, step.newer.get(name))) for name in who.to]
            owners += [step] * len(who.to)
            step.reached = who.to
            step.end(Status.PROCESSED)
    for failure in save_batch(app, changes).failed:
        owners[failure.index].end(Status.FAILED, Reason.REFUSED, f"fields.{failure.message}")


def _without(fields: dict[str, object], newer: set[Path] | None) -> dict[str, object]:
    if not newer:
        return fields
    kept = {name: value for name, value in fields.items() if (name,) not in newer}
    if isinstance(given := kept.get("attributes"), dict):
        kept["attributes"] = {key: given[key] for key in given if ("attributes", key) not in newer}
    return kept


def _change(name: str, fields: dict[str, object]) -> RecipientIn:
    # Other services often write "" for a value that they do not have.
    given = {field: None if value == "" else value for field, value in fields.items()}
    try:
        return parse(RecipientIn, given | {"id": name})
    except Invalid as error:
        raise Invalid(f"fields.{error.message}") from None


def _deactivate(app: App, step: Step) -> None:
    names = step.still_due("active")
    save_recipients(app, [RecipientIn(id=name, active=False) for name in names])
    if step.rule.definition.get("archive_inbox"):
        for name in names:
            archive_all(app, name)
