"""The `send` step kind: to each run's recipient, or to one destination for the trigger."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from channels.models import Account
from core.db.rows import load_rows
from core.errors import NotifyError, Unavailable
from core.models import App, Notification
from core.rendering import freeze_values
from core.rendering.values import snapshot_reads
from core.schemas import Code
from core.vocabulary import Channel
from notify.pipeline.routing import Addressee
from notify.templates.active import active_template
from notify.templates.models import Template
from notify.tenants.selectors import tenant_batch
from notify.workflows.models import StepEvent
from notify.workflows.sending.destinations import StepDestination, message_to_destination, send_once
from notify.workflows.sending.faulty_events import fail_faulty, find_faults
from notify.workflows.sending.messages import (
    NO_CHANNEL_LEFT,
    Message,
    Origin,
    compose,
    render_failures,
    write,
)
from notify.workflows.steps.base import StepKind
from notify.workflows.steps.progress import Progress


class Send(StepKind):
    icon = "send"

    template: Code
    channels: list[Channel] | None = Field(None, min_length=1, max_length=20)
    to: StepDestination | None = None

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if self.to and self.channels:
            raise ValueError("`channels` does not go with `to`, which has its account's channel.")
        return self

    def problems(self, app: App) -> Iterator[tuple[str, str]]:
        if not Template.objects.filter(app=app, code=self.template).exists():
            yield "template", f"This app has no template {self.template!r}."
        code = self.to and self.to.account
        if code and not Account.objects.filter(app=app, code=code).exists():
            yield "to.account", f"This app has no account {code!r}."

    def check_data(self, app: App, data: dict[str, Any], *, is_conditional: bool) -> None:
        if not is_conditional:
            active_template(app, self.template).check_data(data)

    @classmethod
    def run(cls, app: App, work: Sequence[tuple[Self, list[Progress]]]) -> None:
        with tenant_batch(app, (progress.tenant for _step, runs in work for progress in runs)):
            _send_to_recipients(app, [(step, runs) for step, runs in work if not step.to])
            for step, runs in work:
                if step.to:
                    send_once(app, step.template, step.to, runs)

    def describe(self) -> tuple[str, str]:
        title = _("Send %(template)s") % {"template": self.template}
        if to := self.to:
            way = to.account or Channel(str(to.channel)).label
            place = " ".join(map(str, filter(None, [way, to.address or to.address_from])))
            return title, _("Once for the trigger, to %(place)s") % {"place": place}
        channels = ", ".join(str(Channel(each).label) for each in self.channels or ())
        return title, channels or _("On the template's usual channels")

    @classmethod
    def history_texts(cls, event_count: int) -> Mapping[StepEvent, str]:
        return {StepEvent.SENT: _("%(step)s made notification %(notification_id)s.")}


def _send_to_recipients(app: App, work: Sequence[tuple[Send, list[Progress]]]) -> None:
    groups: dict[tuple[int, ...], tuple[Send, list[Progress]]] = {}
    for sending, reached in work:
        for each in reached:
            key = (each.trigger.id, each.step, each.run.id if each.gathered else 0)
            groups.setdefault(key, (sending, []))[1].append(each)
    if not groups:
        return
    # Read now, since an erasure clears the sender.
    origins = load_rows(Notification, Origin, {trigger_id for trigger_id, *_rest in groups})
    messages = []
    # In the order of their triggers, which is then their order in an inbox.
    for _key, (step, runs) in sorted(groups.items()):
        try:
            messages.append(_compose(app, step, runs, origins.get(runs[0].trigger.id)))
        except Unavailable:
            raise
        except NotifyError as error:
            for progress in runs:
                progress.fail(error.message)
    _drop_render_failures(messages)
    messages = [message for message in messages if message.runs]
    for message in messages:
        for snapshot in message.content.snapshots.values() if message.runs[0].gathered else ():
            if "unread_events" not in snapshot_reads(snapshot):  # It would double what is stored.
                del snapshot.data["unread_events"]
    write(app, messages)


def message_for(app: App, step: Send, progress: Progress) -> Message | None:
    """What one run would send, not stored. With None, the run has skipped the step or failed."""
    try:
        if step.to:
            return message_to_destination(app, step.template, step.to, progress)
        message = _compose(app, step, [progress], None)
    except Unavailable:
        raise
    except NotifyError as error:
        progress.fail(error.message)
        return None
    _drop_render_failures([message])
    return message if message.runs else None


def _compose(app: App, step: Send, runs: list[Progress], origin: Origin | None) -> Message:
    first = runs[0]
    data = first.data | first.digest_variables if first.gathered else first.trigger.data
    message = compose(
        app,
        step.template,
        step.channels,
        first,
        first.trigger,
        origin,
        data,
        is_only_trigger=not first.has_several_triggers,
    )
    if not (message.plan.inbox or message.plan.outside_channels):
        for progress in runs:
            progress.skip(NO_CHANNEL_LEFT)
        return message
    for progress in runs:
        own, person = None if progress.gathered else progress.own_data, progress.person
        try:
            message.content.check_data(own)
        except NotifyError as error:
            _fail(message, progress, error.message)
        else:
            snapshot = message.content.snapshot_for(message.locale or person.locale)
            values = freeze_values(snapshot, person, own, locale=message.locale)
            message.runs.append(progress)
            message.addressees.append(Addressee(person, snapshot, values))
    return message


def _drop_render_failures(messages: Sequence[Message]) -> None:
    failures = render_failures(messages)
    for message in messages if failures else ():
        for progress, to in zip(message.runs, message.addressees, strict=True):
            if failure := failures.get(id(to)):
                _fail(message, progress, message.problem(failure))
        message.runs = [progress for progress in message.runs if progress.is_ready]
        message.addressees = [to for to in message.addressees if id(to) not in failures]


def _fail(message: Message, progress: Progress, problem: str) -> None:
    faults = {}
    if (digest := progress.gathered) and digest.count > 1:
        faults = find_faults(message, progress.person, digest.by_run, digest.count)
    fail_faulty(progress, faults, problem)
