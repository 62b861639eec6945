"""The composer's forms as one: another spelling of the API's body, with the problems by field."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.admin.widgets import PickerField
from core.admin.wording import plain_error, plain_problem
from core.errors import Invalid, NotifyError, TemplateRenderError
from core.models import App
from core.rendering.sources import sources_in
from core.schemas import parse
from core.validation.plain_data import check_plain_data
from core.vocabulary import Channel
from notify.broadcasts.actions import attachments_of
from notify.broadcasts.admin.composer import fields
from notify.broadcasts.admin.composer.audience import AudienceFields, audience_values
from notify.broadcasts.admin.composer.delivery import (
    NO_LAYOUT,
    SHOWN,
    DeliveryFields,
    delivery_values,
)
from notify.broadcasts.admin.composer.faults import failure_of, faults
from notify.broadcasts.admin.composer.message import PATHS, MessageForm, message_values
from notify.broadcasts.models import Broadcast
from notify.broadcasts.requests import MAX_VARIANTS, Audience, BroadcastRequest
from notify.templates.compiler import with_block_named
from outbox.accounts.choice import choose

KINDS = [("message", _("A message")), ("workflow", _("A workflow for each person"))]
_REPLACED = {*SHOWN, "content", "template", "workflow", "variants", "channels"}
_FIELD_BY_PATH = {
    "audience": "scope",
    "audience.user_ids": "people",
    **{f"audience.{n}": n for n in ("topic", "segment", "country", "region", "filter", "exclude")},
    "account": "accounts",
    "rate_limit": "rate_count",
    "variant_test": "has_test",
    "variant_test.wait_seconds": "test_hours",
}
_MESSAGE_FIELD_BY_PATH = {
    **{".".join(("content", *path)): name for name, path in PATHS.items()},
    "content": "title",
    "content.action": "link",
}


class Problem(NamedTuple):
    text: str
    field: str = ""  # As the page names it, with a message's prefix.
    label: str = ""


class DraftForm(AudienceFields, DeliveryFields):
    kind = fields.radios(_("What to send"), KINDS, "message")
    workflow = PickerField("workflows", label=_("Workflow"), required=False)
    # Apart from `channels`, whose ticks for a message would silence a workflow's other steps.
    step_channels = forms.MultipleChoiceField(
        label=_("Only on these channels"),
        help_text=_("With none ticked, each step uses its own."),
        choices=Channel,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    reader = PickerField("people", label=_("Preview as"), required=False)

    def __init__(self, app: App, data: Any, initial: dict[str, Any]) -> None:
        self.app_id = app.pk
        super().__init__(data, initial=initial)
        self.offer_choices(app)

    def channels_in_use(self) -> dict[str, Any]:
        given = self.cleaned_data
        name = "step_channels" if given["kind"] == "workflow" else "channels"
        return {"channels": given[name]} if given[name] else {}


class Draft:
    def __init__(self, app: App, job: Broadcast | None, data: Any = None) -> None:
        self.app, self.job = app, job
        self.problems: list[Problem] = []
        self.blocks: dict[str, Any] = {}
        initial = _stored_values(job) if job else _new_values(app)
        stored = initial.get("messages") or [{}]
        posted = sum(f"m{n}-source" in data for n in range(MAX_VARIANTS)) if data else 0
        self.form = DraftForm(app, data, initial)
        self.messages = [
            MessageForm(app, n, data, stored[n] if n < len(stored) else {})
            for n in range(posted or len(stored))
        ]

    def values(self) -> dict[str, Any]:
        """Call after `read`."""
        messages = [fields.values_of(each) for each in self.messages]
        return fields.values_of(self.form) | {"messages": messages}

    def read(self) -> None:
        """Sets each of the three as far as the form allows, and lists what is wrong."""
        self.audience: Audience | None = None
        self.request: BroadcastRequest | None = None
        self.sample: BroadcastRequest | None = None  # Its message, for anyone and at once.
        self._note_field_errors()
        audience = body = None
        with self.noting():
            audience = self.form.audience()
            check_plain_data(audience)
            self.audience = parse(BroadcastRequest, {"audience": audience}).audience
        if any(name not in AudienceFields.base_fields for name in self.form.errors):
            return
        with self.noting():
            if (message := self._message()) is None:
                return
            self.sample = self._parsed(_for_sample(self.form.cleaned_data) | message)
            body = self.form.delivery(self.app, len(message.get("variants", ()))) | message
        if self.audience and body and not self.problems:
            with self.noting():
                self.request = self._parsed(body | {"audience": audience})

    def _note_field_errors(self) -> None:
        for form in (self.form, *self.messages):
            form.is_valid()
            for name in list(form.errors):
                if self._is_in_use(form, name):
                    self._note(form, name, str(form.errors[name][0]))
                else:
                    form.cleaned_data[name] = None
                    del form.errors[name]

    def _is_in_use(self, form: forms.Form, name: str) -> bool:
        """A field that a choice has hidden must not stand in the way."""
        given = form.cleaned_data
        if form is not self.form:
            is_used = self.form.cleaned_data.get("kind") != "workflow"
            return is_used and (name != "template" or given.get("source") == "template")
        return {
            **{n: given.get("scope") == n for n in ("topic", "segment", "country", "region")},
            **dict.fromkeys(("test_percent", "test_hours"), bool(given.get("has_test"))),
            "people": given.get("scope") == "user_ids",
            "workflow": given.get("kind") == "workflow",
            "send_at": given.get("when") == "later",
            "reader": False,
        }.get(name, True)

    def _message(self) -> dict[str, Any] | None:
        given = self.form.cleaned_data
        if given["kind"] == "workflow":
            if not given["workflow"]:
                raise Invalid.field("workflow", gettext("Pick a workflow."))
            return {"workflow": given["workflow"]}
        found = []
        for form in self.messages:
            try:
                found += [] if form.errors else [form.message(self.blocks)]
            except Invalid as error:
                for path, (problem, *_others) in error.details.items():
                    self._note(form, path.partition(".")[0], problem)
        if len(found) < len(self.messages):
            return None
        has_tags = given["personalize"] and sources_in(found)
        if len(found) > 1 or self.messages[0].cleaned_data["name"]:
            for number, (form, variant) in enumerate(zip(self.messages, found, strict=True)):
                weight = form.cleaned_data["weight"]
                variant["name"] = form.cleaned_data["name"] or variant_name(number)
                variant["weight"] = 1 if weight is None else weight
            found = [{"variants": found}]
        return found[0] | ({"personalize": True} if has_tags else {})

    def _parsed(self, body: dict[str, Any]) -> BroadcastRequest:
        kept = kept_fields(self.job) | self.form.channels_in_use()
        sources = [body, *body.get("variants", ())]
        if any("content" in each for each in sources):  # They go only beside a template.
            kept.pop("overrides", None)
        if "workflow" not in body:
            kept.pop("cancel_key", None)
        check_plain_data(body)
        files = attachments_of(self.job) if self.job else []
        return parse(BroadcastRequest, kept | body | {"attachments": files})

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except NotifyError as error:
            self.note(error)

    def note(self, error: NotifyError) -> None:
        if isinstance(error, TemplateRenderError) and self.sample:
            found = faults(failure_of(error), self.sample)
            error = Invalid.fields({path: [why] for path, why in found}) if found else error
        if not isinstance(error, Invalid):
            self.add(Problem(plain_error(error)))
            return
        for path, (problem, *_others) in error.details.items():
            if place := self.place_of(path):
                self._note(*place, plain_problem(problem))
            else:
                self.add(Problem(plain_error(Invalid.field(path, problem))))

    def note_at(self, path: str, text: str) -> None:
        self.note(Invalid.field(path, text))

    def place_of(self, path: str) -> tuple[forms.Form, str] | None:
        """The form and field that a path of the API's body is about."""
        form: forms.Form = self.form
        names = _FIELD_BY_PATH
        if form.cleaned_data.get("kind") == "workflow":
            path = {"content": "workflow", "channels": "step_channels"}.get(path, path)
        if found := re.match(r"variants\.(\d+)\.(.+)|(?=content\b|template\b)", path):
            form, path = self.messages[int(found[1] or 0)], found[2] or path
            names = _MESSAGE_FIELD_BY_PATH
            if path.startswith("content") and form.cleaned_data.get("source") == "template":
                path = "template"
        steps = path.split(".")
        for end in range(len(steps), 0, -1):
            start = ".".join(steps[:end])
            if (name := names.get(start, start)) in form.fields:
                is_of_blocks = name == "html" and form.cleaned_data.get("editor") == "blocks"
                return form, "blocks" if is_of_blocks else name
        return None

    def _note(self, form: forms.Form, name: str, text: str) -> None:
        field = form[name]
        label = str(field.label)
        if name == "blocks" and (blocks := form.cleaned_data.get("blocks")):
            text = with_block_named(text, blocks)
        if isinstance(form, MessageForm) and len(self.messages) > 1:
            variant = form.cleaned_data.get("name") or variant_name(self.messages.index(form))
            label = f"{label} ({variant})"
        self.add(Problem(text, field.html_name, label))

    def add(self, problem: Problem) -> None:
        """One for each field is enough."""
        if not any(p == problem or (p.field and p.field == problem.field) for p in self.problems):
            self.problems.append(problem)


def variant_name(index: int) -> str:
    return chr(ord("A") + index)


def kept_fields(job: Broadcast | None) -> dict[str, Any]:
    """What was set through the API and has no field here. An edit leaves it as it is."""
    return {
        name: value
        for name, value in (job.request if job else {}).items()
        if name not in _REPLACED
        and value is not None
        and not (name == "sender" and isinstance(value, str))
    }


def _for_sample(given: dict[str, Any]) -> dict[str, Any]:
    shaping = ("data", "tenant", "type", "locale", "mandatory", "sender", "payload")
    body = {name: given[name] for name in shaping if given[name]}
    layout = None if given["layout"] == NO_LAYOUT else given["layout"]
    everyone = {"scope": "all_active_users"}
    return body | {"audience": everyone, "inbox": given["inbox"], "layout": layout}


def _new_values(app: App) -> dict[str, Any]:
    can_mail = [Channel.EMAIL.value] if choose(app, Channel.EMAIL).accounts else []
    return {"channels": [*app.default_channels, *can_mail], "messages": [{"markdown": True}]}


def _stored_values(job: Broadcast) -> dict[str, Any]:
    kept, request = job.composer or {}, job.request
    if form := kept.get("form"):
        return dict(form)
    messages = []
    for variant in request.get("variants") or [{}]:
        has_own = variant.get("template") or variant.get("content")
        values = message_values(variant if has_own else request, kept.get("blocks", {}))
        messages.append(values | {n: variant[n] for n in ("name", "weight") if n in variant})
    has_literal_tags = sources_in([request.get("content"), request.get("variants")])
    return {
        **audience_values(job.app, job.audience | job.id_lists),
        **delivery_values(request),
        "personalize": bool(request.get("personalize")) or not has_literal_tags,
        "kind": "workflow" if request.get("workflow") else "message",
        "workflow": request.get("workflow"),
        "step_channels" if request.get("workflow") else "channels": request.get("channels"),
        "messages": messages,
    }
