"""The builder's test run: its form, and its outcomes in words."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from channels.capture.previews import sandboxed
from core.admin.widgets import PickerField, ValuesField
from core.admin.wording import plain_problem
from core.errors import Invalid
from core.locales import time_in_words
from core.models import App, Recipient, Tenant
from core.rendering import RenderFailure, render
from core.rendering.mail import Reader, render_mail
from core.rendering.mail.unsubscribe_footer import SAMPLE_LINK
from core.schemas import parse
from core.vocabulary import Channel
from notify.pipeline.requests import Sendable
from notify.templates.models import Template
from notify.workflows.admin.conditions import as_comparison, condition_in_words, is_inbox_only
from notify.workflows.admin.draft import Draft, as_text
from notify.workflows.admin.fields import split_value
from notify.workflows.admin.step_form import PanelForm, Row
from notify.workflows.engine.trial import Case, Outcome, Supposed
from notify.workflows.models import StepEvent
from notify.workflows.sending.messages import Message
from notify.workflows.steps.base import DIGEST_VARIABLES
from notify.workflows.steps.numbers import step_label
from notify.workflows.steps.progress import MAX_EVENTS
from notify.workflows.steps.schema import Step
from outbox.queue.states import Reason, Status

_UNREAD = {"": _("stays unread"), Supposed.READ: _("is read")}
_DID = {
    StepEvent.DELAYED: _("A real run would wait until %(until)s."),
    StepEvent.ARRIVED: _("Its event comes."),
    StepEvent.TIMED_OUT: _("No event comes. A real run would wait until %(until)s."),
    StepEvent.PASSED: _("A test always passes, and is not counted."),
    StepEvent.RELEASED: _("It goes on at once, alone."),
    StepEvent.DIGESTED: _("A real digest of %(count)d would close at %(until)s."),
}


class TrialForm(PanelForm):
    prefix = "test"

    person = PickerField("people", label=_("Person"))
    tenant = PickerField("tenants", label=_("Tenant"), required=False)
    values = ValuesField(label=_("Data"), help_text=_("What the trigger brings."), required=False)
    digest_size = forms.IntegerField(
        label=_("Triggers in the digest"), min_value=1, max_value=MAX_EVENTS, required=False
    )

    def __init__(self, draft: Draft, data: Any = None, initial: Any = None) -> None:
        self.app_id = draft.app.pk
        self.case: Case | None = None  # Once it is valid.
        super().__init__(data, initial={"digest_size": 3} | (initial or {}))
        steps, asked = draft.steps, draft.names_asked_about()
        if not Tenant.objects.filter(app=draft.app).exists():
            del self.fields["tenant"]
        if not any(step.digest for step in steps):
            del self.fields["digest_size"]
        for index, step in enumerate(steps):
            matters = step.name in asked or any(later.digest for later in steps[index:])
            if step.wait:
                label = _("Suppose that the event of step %(number)d")
                choices = {"": _("does not come"), Supposed.ARRIVED: _("comes")}
            elif step.send and matters:
                label = _("Suppose that the message of step %(number)d")
                choices = _UNREAD | ({} if is_inbox_only(step) else {Supposed.FAILED: _("fails")})
            else:
                continue
            self.fields[f"supposed_{index}"] = forms.ChoiceField(
                label=label % {"number": index + 1}, choices=choices, required=False
            )
        self.style()

    @classmethod
    def carried_over(cls, draft: Draft, posted: Mapping[str, Any]) -> "TrialForm":
        """With what she has entered, and a row for each field of the data that the steps read."""
        before = cls(draft, posted)
        before.is_valid()
        kept = {name: value for name, value in before.cleaned_data.items() if value}
        return cls(draft, initial=kept | {"values": _sample_data(draft) | kept.get("values", {})})

    def rows(self) -> Iterator[Row]:
        return (Row(each, "") for each in self)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            return given
        person = Recipient.objects.filter(app=self.app_id, external_id=given["person"]).first()
        try:
            parse(Sendable, {"data": given["values"]})
        except Invalid as error:
            self.add_error("values", plain_problem(next(iter(error.details.values()))[0]))
            return given
        if person is None or not person.active:
            self.add_error("person", _("This person is inactive, so no run would start."))
            return given
        supposed = {
            int(name.removeprefix("supposed_")): value
            for name, value in given.items()
            if name.startswith("supposed_")
        }
        size = given.get("digest_size") or 1
        self.case = Case(person, given["values"], given.get("tenant", ""), supposed, size)
        return given


def _sample_data(draft: Draft) -> dict[str, Any]:
    data: dict[str, Any] = {}
    codes = {step.send.template for step in draft.steps if step.send}
    templates = Template.objects.filter(app=draft.app, code__in=codes).order_by("code")
    needed: list[tuple[str, Any]] = []
    for sample, variables in templates.values_list("sample_data", "variables"):
        data |= sample
        needed += [(name, "") for name in variables]
    tomorrow = timezone.localtime().replace(minute=0, second=0, microsecond=0) + timedelta(days=1)
    for step in draft.steps:
        for path, expression in step.expressions.items():
            compared = as_comparison(expression)
            group, name = split_value(compared.subject if compared else expression)
            if group == "data" and name and not (compared and compared.sign in ("<", ">")):
                needed.append((name, tomorrow.isoformat() if path == "delay.until" else ""))
            elif group == "data" and name:
                needed.append((name, 0))
    for name, example in needed:
        *groups, last = name.split(".")
        inner = data
        for each in groups:
            inner = inner.setdefault(each, {}) if isinstance(inner, dict) else inner
        if isinstance(inner, dict):
            inner.setdefault(last, example)
    return {name: value for name, value in data.items() if name not in DIGEST_VARIABLES}


@dataclass
class Shown:
    """A message on one channel."""

    place: str
    goes: bool
    note: str = ""
    title: str | None = None
    body: str | None = None
    frame: str = ""


@dataclass
class Line:
    heading: str
    event: str
    text: str
    messages: list[Shown] = field(default_factory=list)


@dataclass
class Report:
    person: str
    lines: list[Line]
    has_failed: bool
    would_send: list[str]  # What the button below it really sends.
    seal: str  # Of all that she has been shown, so that the button sends nothing else.
    sent: list[tuple[int, str]] = field(default_factory=list)  # Each notification, with its URL.

    def note_sent(self, ids: Sequence[int]) -> None:
        self.sent = [(pk, reverse("admin:core_notification_change", args=[pk])) for pk in ids]


def report_of(draft: Draft, case: Case, outcomes: Sequence[Outcome]) -> Report:
    lines = [_line(draft.app, draft.steps, case.person, outcome) for outcome in outcomes]
    has_failed = outcomes[-1].event == StepEvent.FAILED
    would_send = [
        f"{step_label(outcome.index)}: {shown.place}"
        for outcome, line in zip(outcomes, lines, strict=True)
        for shown in line.messages
        if shown.goes and outcome.reaches_person and not has_failed
    ]
    seen = repr((as_text(draft.steps), case.person.pk, case.data, case.tenant, case.digest_size))
    seal = hashlib.sha256(repr((seen, would_send)).encode()).hexdigest()
    return Report(case.person.name or case.person.external_id, lines, has_failed, would_send, seal)


def _line(app: App, steps: Sequence[Step], person: Recipient, outcome: Outcome) -> Line:
    step = steps[outcome.index]
    line = Line(f"{step_label(outcome.index)}: {step.kind.describe()[0]}", outcome.event, "")
    if outcome.event == StepEvent.FAILED:
        line.text = gettext("It fails: %(problem)s") % {"problem": plain_problem(outcome.detail)}
    elif outcome.event == StepEvent.SKIPPED and outcome.detail:
        line.text = gettext("Skipped: %(reason)s") % {"reason": outcome.detail}
    elif outcome.event == StepEvent.SKIPPED:
        condition = condition_in_words(steps, outcome.index) or step.condition
        line.text = gettext("Skipped. It is taken only if %(condition)s.") % {
            "condition": condition
        }
    elif outcome.message:
        line.messages = list(_messages(app, outcome.message, outcome))
        if step.send and step.send.to:
            line.text = gettext("Others read this place, so a test never sends there.")
    else:
        until = _on_their_clock(app, person, outcome.until) if outcome.until else ""
        line.text = _DID[outcome.event] % {"until": until, "count": outcome.event_count}
    return line


def _on_their_clock(app: App, person: Recipient, time: datetime) -> str:
    """In the zone that the steps go by, and in the operator's too if her clock differs."""
    zone = person.timezone or app.timezone
    theirs = time.astimezone(ZoneInfo(zone))
    words = (
        gettext("%(time)s in %(zone)s, this person's time zone")
        if person.timezone
        else gettext("%(time)s in %(zone)s, the app's time zone, as this person has none")
    ) % {"time": f"{theirs:%Y-%m-%d %H:%M:%S}", "zone": zone}
    if theirs.utcoffset() == timezone.localtime(time).utcoffset():
        return words
    return gettext("%(theirs)s (%(yours)s for you)") % {
        "theirs": words,
        "yours": time_in_words(time),
    }


def _messages(app: App, message: Message, outcome: Outcome) -> Iterator[Shown]:
    if message.plan.inbox and outcome.reaches_person:
        yield _with_content(app, message, Channel.IN_APP, Shown(str(Channel.IN_APP.label), True))
    for entry in outcome.entries:
        # A push token or a webhook's URL tells her nothing, and may be a secret.
        address = entry.address if entry.channel in (Channel.EMAIL, Channel.SMS) else ""
        place = " · ".join(filter(None, [str(Channel(entry.channel).label), address]))
        reason = {"reason": Reason(entry.reason).label if entry.reason else ""}
        if entry.status == Status.PENDING:
            shown = Shown(place, True, gettext("Held: %(reason)s") % reason if entry.reason else "")
        else:
            reason["reason"] = reason["reason"] or Reason.PREFERENCE.label
            shown = Shown(place, False, gettext("Would not go: %(reason)s") % reason)
        yield _with_content(app, message, entry.channel, shown)


def _with_content(app: App, message: Message, channel: str, shown: Shown) -> Shown:
    (to,) = message.addressees
    if channel == Channel.EMAIL:
        link = None if message.plan.notification.mandatory else SAMPLE_LINK
        reader = Reader(to.values, link, to.person.locale)
        content = render_mail(to.snapshot, reader, app.locale, is_broadcast=False)
    else:
        values = {"unsubscribe_url": SAMPLE_LINK, **(to.values or {})}
        (content,) = render(to.snapshot, channel, [values])
    if isinstance(content, RenderFailure):
        shown.note = content.message
    else:
        shown.title, shown.body = content.title, content.body or content.summary
        shown.frame = sandboxed(content.html) if channel == Channel.EMAIL and content.html else ""
    return shown
