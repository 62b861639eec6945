"""The action of rules that notifies: a send, a workflow or a broadcast."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from core import audit, tracing
from core.db.idempotency import fingerprint
from core.db.sql import Queries, as_json
from core.errors import NotifyError
from core.models import App
from core.models.rows import NotificationRow
from core.schemas import MAX_ID_LENGTH, parse
from notify.broadcasts.actions import create_broadcast
from notify.broadcasts.requests import AudienceScope, BroadcastRequest
from notify.events.rules.planner import Step, as_list
from notify.events.rules.refusals import fail, failing
from notify.events.rules.schemas import SEND_EXPRESSIONS, SEND_VALUES
from notify.events.vocabulary import Reason, Status
from notify.pipeline.requests import MAX_BATCH_TARGETS, MAX_TARGETS, SendRequest
from notify.sending.drafts import DUPLICATE, INACTIVE, UNKNOWN
from notify.sending.intake import MAX_TARGETS_OF_A_SINGLE_SEND, Accepted, Repeated, accept
from outbox.vocabulary import Source

_WHY_SKIPPED = {
    UNKNOWN: Reason.UNKNOWN_RECIPIENT,
    INACTIVE: Reason.INACTIVE_RECIPIENT,
    DUPLICATE: Reason.DUPLICATE,
}

queries = Queries(__file__)

Sends = list[tuple[Step, SendRequest]]


def send_all(app: App, steps: Sequence[Step]) -> None:
    sends: Sends = []
    targets = 0
    for step in steps:
        with failing(step):
            if "to" not in step.rule.definition:
                _broadcast(app, step)
                continue
            sends += [(step, request) for request in _requests(app, step)]
            targets += len(step.targets)
        if targets >= MAX_BATCH_TARGETS:
            _accept(app, sends, targets)
            sends, targets = [], 0
    _accept(app, sends, targets)
    for step in steps:
        if step.status:
            continue
        if step.reached or step.topics:
            step.end(Status.PROCESSED)
        else:
            why = step.skipped[0]["reason"] if step.skipped else ""
            step.end(Status.SKIPPED, _WHY_SKIPPED.get(why, Reason.NO_RECIPIENTS))


def audience_of(step: Step) -> Any:
    """None where the event names no topic. That must never be read as everyone."""
    if "topic" in step.rule.definition:
        topics = as_list(step.values["topic"])
        return {"scope": AudienceScope.TOPIC, "topic": topics} if topics else None
    return step.values.get("audience", step.rule.definition["audience"])


def variables_of(step: Step) -> dict[str, Any]:
    variables: dict[str, Any] = step.event.data | step.values.get("data", {})
    return variables


def _fields(app: App, step: Step) -> dict[str, Any]:
    fixed, computed = step.rule.definition, step.values
    fields = {name: fixed[name] for name in SEND_VALUES if name in fixed}
    fields |= {name: computed[name] for name in SEND_EXPRESSIONS if name in computed}
    if isinstance(related := fields.get("related"), dict) and related.get("id") is None:
        del fields["related"]
    return fields | {
        "data": variables_of(step),
        "producer": _producer(app, step),
        "event_type": step.event.type,
    }


def _producer(app: App, step: Step) -> str:
    """Each rule is a producer of its own, so that two rules may both write to one person."""
    source, code = step.event.source, step.rule.code
    is_short = len(source) + len(code) < MAX_ID_LENGTH
    return f"{source if is_short else fingerprint(app, source)}#{code}"


def _requests(app: App, step: Step) -> list[SendRequest]:
    # With its `event_id` a send reaches nobody twice, even after the event's own row has gone.
    fields, to = _fields(app, step) | {"event_id": step.event.event_id}, step.targets
    return [
        parse(SendRequest, fields | {"to": to[start : start + MAX_TARGETS]})
        for start in range(0, len(to), MAX_TARGETS)
    ]


def _accept(app: App, sends: Sends, targets: int) -> None:
    if not sends:
        return
    source = Source.SINGLE if targets <= MAX_TARGETS_OF_A_SINGLE_SEND else Source.BULK
    results = accept(app, [request for _, request in sends], source)
    traced = []
    for (step, request), result in zip(sends, results, strict=True):
        if isinstance(result, NotifyError):
            fail(step, result)
            continue
        step.notification_ids.append(result.id)
        if isinstance(result, Repeated):
            names = [*step.people, *(target.topic for target in request.topic_targets)]
            step.skipped += [{"recipient": name, "reason": DUPLICATE} for name in names]
        elif isinstance(result, Accepted):
            notification = result.draft.plan.notification
            step.reached += [target.name for target in result.draft.targets.values()]
            step.topics += result.draft.topics if result.draft.fans_out else ()
            step.skipped += notification.skipped
            if _continues_trace(step, notification):
                traced.append(notification)
    if traced:
        queries.execute("set_traces", rows=as_json([[n.id, n.traceparent] for n in traced]))


def _continues_trace(step: Step, notification: NotificationRow) -> bool:
    """One call accepts the sends of many events, and each may come with a trace of its own."""
    parent = tracing.usable(step.event.attributes.get("traceparent"))
    starts_its_own = tracing.is_on() and not notification.traceparent
    if not (starts_its_own or (parent and parent != notification.traceparent)):
        return False
    with tracing.Span("event", "consumer", parent=parent) as span:
        span.describe({"notify.rule": step.rule.code})
    if not (parent or span.is_recorded):
        return False
    notification.traceparent = span.traceparent
    return True


def broadcast_request(app: App, step: Step, audience: Any, **more: Any) -> BroadcastRequest:
    own = {"audience": audience, "name": step.rule.code, **more}
    return parse(BroadcastRequest, _fields(app, step) | own)


def _broadcast(app: App, step: Step) -> None:
    if (audience := audience_of(step)) is None:
        step.end(Status.SKIPPED, Reason.NO_RECIPIENTS)
        return
    event, rule = step.event, step.rule
    command_id = str(fingerprint(app, "rule", rule.code, event.source, event.event_id))
    request = broadcast_request(app, step, audience, command_id=command_id)
    with (
        tracing.Span("event", "consumer", parent=event.attributes.get("traceparent")),
        audit.acting_as(f"rule:{rule.code}", audited=False),
        transaction.atomic(),
    ):
        job, is_repeat = create_broadcast(app, request)
    step.broadcast_id, step.notification_ids = job.pk, [job.notification_id]
    step.end(*(Status.SKIPPED, Reason.DUPLICATE) if is_repeat else (Status.PROCESSED, ""))
