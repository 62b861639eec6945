"""Says what a rule would do with an event, by doing it and rolling it back."""

import logging
from copy import copy
from typing import Any
from uuid import uuid4

from django.db import transaction
from pydantic import Field

from core.errors import TemplateRenderError
from core.models import App, Notification
from core.schemas import ExternalId, JsonObject, Output
from core.vocabulary import Channel
from notify.branding.layouts import NOT_CHOSEN
from notify.broadcasts.audience.dry_run import DryRunOut, Reach
from notify.broadcasts.models import Broadcast
from notify.events.incoming.decoders import EventIn, Name, from_request
from notify.events.models import Event, Rule
from notify.events.rules.outlook import render_failures, rendered_later, written_by
from notify.events.rules.planner import Step, plan
from notify.events.rules.runner import run
from notify.events.rules.send_steps import audience_of, variables_of
from notify.events.vocabulary import Action, Reason, Status
from notify.sending.selectors import SkippedOut
from notify.templates.active import active_template
from notify.templates.previews import SAMPLE_SENDER, SendOptions, preview, with_broadcast_email
from notify.templates.schemas import RenderedOut, RenderIn, SampleRecipient

logger = logging.getLogger(__name__)


class SampleEvent(EventIn):
    id: ExternalId = Field(default_factory=lambda: str(uuid4()))
    type: Name | None = Field(None, description="Default: the rule's own.")  # type: ignore[assignment]


class RuleTrial(Output):
    matches: bool = Field(description="Whether the type fits and the condition holds.")
    action: Action
    status: Status
    reason: Reason | None = None
    error: str | None = None
    recipients: list[str] = []
    skipped: list[SkippedOut] = []
    topics: list[str] = []
    fields: JsonObject | None = None
    audience: JsonObject | None = None
    total_count: int | None = Field(None, description="The size of a broadcast's audience.")
    channels: dict[str, Reach] = Field({}, description="Whom each would reach, and miss.")
    is_estimate: bool = Field(False, description="The audience is too large to examine whole.")
    render_failures: int = Field(0, description="For how many the text would not render.")
    content_for: str | None = Field(None, description="The recipient whose `content` is shown.")
    content: RenderedOut | None = Field(None, description="As the first recipient would see it.")


def try_rule(app: App, rule: Rule, sample: SampleEvent) -> RuleTrial:
    """A disabled rule is tried too."""
    arrival = from_request(sample)
    event = Event(
        event_id=arrival.event_id,
        source=arrival.source,
        type=arrival.type or rule.event_type,
        data=arrival.data,
        attributes=arrival.attributes,
    )
    action, app = Action(rule.action), copy(app)
    [steps] = plan(app, [event], [rule])
    if not steps:
        return RuleTrial(matches=False, action=action, status=Status.IGNORED, reason=Reason.NO_RULE)
    [step] = steps
    with transaction.atomic():
        run(app, steps)
        effects = {}
        if step.status == Status.PROCESSED:
            outlook = rendered_later(app, step) if action == Action.SEND else None
            effects = _effects(app, step, outlook) | _verdict(step, outlook)
        transaction.set_rollback(True)
    return RuleTrial.model_validate(
        {
            "matches": step.status != Status.IGNORED and not step.error.startswith("when:"),
            "action": action,
            "status": step.status,
            "reason": step.reason or None,
            "error": step.error or None,
            "skipped": step.skipped,
            **effects,
        }
    )


def _verdict(step: Step, outlook: DryRunOut | None) -> dict[str, Any]:
    """The event would be processed all the same, but a trial is asked what people would get."""
    if outlook is None:
        return {}
    failures = render_failures(outlook)
    verdict: dict[str, Any] = {
        "render_failures": failures,
        "error": outlook.render_error,
        "is_estimate": outlook.examined_count < outlook.total_count,
    }
    if step.broadcast_id:
        verdict |= {"total_count": outlook.total_count, "channels": outlook.channels}
    if failures and not any(each.reach for each in outlook.channels.values()):
        verdict |= {"status": Status.FAILED, "reason": Reason.RENDER_ERROR}
    elif step.broadcast_id and not outlook.total_count:
        verdict |= {"status": Status.SKIPPED, "reason": Reason.NO_RECIPIENTS}
    return verdict


def _effects(app: App, step: Step, outlook: DryRunOut | None) -> dict[str, Any]:
    effects: dict[str, Any] = {"recipients": step.reached, "fields": step.values.get("fields")}
    job = None
    if step.broadcast_id:
        job = Broadcast.objects.get(pk=step.broadcast_id)
        effects["audience"] = audience_of(step)
    elif topics := step.values.get("topic") or step.topics:
        effects["topics"] = topics if isinstance(topics, list) else [topics]
    if step.notification_ids and not job:
        effects["channels"] = written_by(app, step)
    if code := step.rule.definition.get("template"):
        name = next(iter(step.reached), outlook and outlook.sample and outlook.sample.recipient)
        first = SampleRecipient(id=name[:255]) if name else None
        request = RenderIn(data=variables_of(step), recipient=first)
        try:
            template = active_template(app, code)
            made = Notification.objects.filter(
                pk=job.notification_id if job else next(iter(step.notification_ids), 0)
            ).first()
            request.tenant = (made and made.tenant) or None
            options = SendOptions(
                layout=step.rule.definition.get("layout", NOT_CHOSEN),
                sender=made.sender if made else SAMPLE_SENDER,
                has_link=not (made and made.mandatory),
            )
            content = preview(app, template, request, options)
            if job and Channel.EMAIL in job.notification.channels:
                content = with_broadcast_email(app, template, request, options, content)
            effects |= {"content": content, "content_for": first and first.id}
        except TemplateRenderError:
            # The verdict says for whom it fails. An empty audience has nobody to show it for.
            logger.info("The dry run of the rule %s has no preview.", step.rule.code)
    return effects
