"""The form of a rule: choices and rows for every action, saved by the API's own action."""

import json
from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from channels.models import Account
from core.admin.widgets import FilterField, PickerField
from core.admin.widgets.codes import code_from
from core.errors import Invalid
from core.models import App
from core.schemas import parse
from core.vocabulary import Channel, Priority
from notify.events.admin.base import ActionForm
from notify.events.admin.expression_rows import quoted
from notify.events.admin.row_fields import (
    ConditionField,
    NamedValuesField,
    RecipientFieldsField,
    RowsField,
    ValueField,
    WholeOrNamedValuesField,
)
from notify.events.admin.rule_needs import NEEDS
from notify.events.admin.rule_targets import WHO, fixed_texts, target_fields, target_of
from notify.events.models import Rule
from notify.events.rules.actions import create_rule, put_rule
from notify.events.rules.schemas import RECIPIENT_FIELDS, RuleIn
from notify.preferences.models import TopicKind

_FLAGS = {"yes": True, "no": False}
_NEEDED = (
    "who",
    "sends",
    "which_topics",
    "to",
    "people",
    "topics",
    "topic",
    "segment",
    "audience",
    "template",
    "workflow",
)
_PLAIN = (
    "template",
    "workflow",
    "channels",
    "type",
    "section",
    "priority",
    "layout",
    "topic_kind",
    "archive_inbox",
)


def _choice(label: Any, choices: Any, help_text: Any = "") -> forms.ChoiceField:
    widget = widgets.UnfoldAdminSelectWidget
    return forms.ChoiceField(
        label=label, choices=choices, help_text=help_text, required=False, widget=widget
    )


def _flag(label: Any, help_text: Any = "") -> forms.ChoiceField:
    return _choice(label, [("", _("As usual")), ("yes", _("Yes")), ("no", _("No"))], help_text)


def _switch(label: Any) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False, widget=widgets.UnfoldBooleanSwitchWidget)


def _picker(kind: str, label: Any, **options: Any) -> forms.Field:
    return PickerField(kind, label=label, required=False, **options)


class RuleForm(ActionForm):
    code = forms.CharField(
        label=_("Code"),
        help_text=_("Left empty, it is made from the event."),
        required=False,
        widget=widgets.UnfoldAdminTextInputWidget,
    )
    event_type = PickerField(
        "events",
        free=True,
        label=_("Event"),
        help_text=_("Pick one, or type one that has yet to come. A star is any text: order.*"),
    )
    when = ConditionField(
        _("Only if"), _("All must hold. An event fails if it lacks a field that is compared.")
    )

    who = _choice(_("Who gets it"), WHO)
    to = ValueField(_("People"), _("The id of a person, or a list of ids."))
    people = _picker("people", _("People"), many=True)
    which_topics = _choice(
        _("Which topics"), [("topics", _("Topics that I pick")), ("topic", _("The event's topic"))]
    )
    topics = _picker("topics", _("Topics"), many=True)
    topic = ValueField(_("Topic"), _("The code of a topic, or a list of codes."))
    segment = _picker("segments", _("Segment"))
    filter = FilterField(label=_("Filter"), required=False)
    exclude = _picker("people", _("Leave out"), many=True)
    audience = ValueField(_("Audience"), _("A broadcast's audience, as the API takes it."))

    sends = _choice(
        _("What they get"),
        [
            ("template", _("A message from a template")),
            ("workflow", _("A workflow")),
            ("payload", _("Only a payload, by webhook")),
        ],
    )
    template = _picker("templates", _("Template"))
    workflow = _picker("workflows", _("Workflow"))
    cancel_key = ValueField(_("Cancel key"), _("A run can later be cancelled by it."))
    channels = forms.MultipleChoiceField(
        label=_("Channels"),
        help_text=_("With none, those of the template apply."),
        choices=Channel,
        required=False,
        widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
    )
    recipient_fields = RecipientFieldsField(
        _("Fields to set"),
        _("Such as name or email. For an attribute, write attributes.plan."),
        names=sorted(RECIPIENT_FIELDS),
    )
    topic_kind = _choice(_("Kind of a new topic"), [("", _("As usual")), *TopicKind.choices])
    archive_inbox = _switch(_("Archive their inbox"))

    data = NamedValuesField(  # type: ignore[assignment]
        _("More variables"), _("The template also has all of the event's data.")
    )
    type = _picker("types", _("Type"), free=True)
    section = forms.CharField(
        label=_("Section"), required=False, widget=widgets.UnfoldAdminTextInputWidget
    )
    priority = _choice(_("Priority"), [("", _("As usual")), *Priority.choices])
    inbox = _flag(_("Copy in the inbox"))
    mandatory = _flag(_("Mandatory"), _("It is then sent whatever a person's preferences say."))
    layout = _picker("layouts", _("Layout"))
    no_layout = _switch(_("Send email without a layout"))
    accounts = _picker("accounts", _("Accounts"), many=True)
    tenant = ValueField(_("Tenant"))
    group = ValueField(_("Group"))
    sender = WholeOrNamedValuesField(
        _("Sender"),
        _("A person's id in a row without a name, or rows for id, name and avatar_url."),
        names=["id", "name", "avatar_url"],
    )
    related = WholeOrNamedValuesField(
        _("What it is about"), _("One row for its type, and one for its id."), names=["type", "id"]
    )
    send_at = ValueField(_("Send at"))
    expires_at = ValueField(_("Expires at"))
    payload = WholeOrNamedValuesField(
        _("Payload"), _("Goes to webhooks. One row without a name is the whole payload.")
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.stored: dict[str, Any] = dict(self.instance.definition)
        self.initial.update(self._shown())
        if self.initial["who"] != "kept":
            who: Any = self.fields["who"]
            who.choices = [each for each in WHO if each[0] != "kept"]
        self.fields["action"].widget.attrs |= {
            "data-needs": json.dumps(NEEDS),
            "data-app": str(self.instance.app_id or ""),
            "data-fields-url": reverse("admin:events_rule_fields"),
        }

    def _shown(self) -> dict[str, Any]:
        stored = self.stored
        shown = {name: stored[name] for name in _PLAIN if stored.get(name)}
        for name, field in self._row_fields().items():
            if isinstance(value := stored.get(_api_name(name)), str) or (
                value and name != "audience"
            ):
                shown[name] = field.rows_of(value)
        shown |= {n: "yes" if stored[n] else "no" for n in ("inbox", "mandatory") if n in stored}
        is_payload_only = "payload" in stored and "template" not in stored
        topics = fixed_texts(stored.get("topic", ""))
        return (
            shown
            | target_fields(stored)
            | {
                "no_layout": stored.get("layout", "") is None,
                "accounts": list(stored.get("account", {}).values()),
                "which_topics": "topic" if "topic" in stored and not topics else "topics",
                "sends": "workflow"
                if "workflow" in stored
                else "payload"
                if is_payload_only
                else "template",
            }
        )

    def _row_fields(self) -> dict[str, RowsField]:
        return {name: f for name, f in self.fields.items() if isinstance(f, RowsField)}

    def _applies(self, name: str) -> bool:
        return any(
            all(self.cleaned_data.get(other) in choices for other, choices in wanted.items())
            for wanted in NEEDS.get(name, [{}])
        )

    def clean(self) -> dict[str, Any]:
        for name in NEEDS:
            if not self._applies(name):
                self.errors.pop(name, None)
                self.cleaned_data.pop(name, None)
        needed = [*_NEEDED, *(["filter"] if self.cleaned_data.get("who") == "filter" else [])]
        for name in needed:
            if self._applies(name) and name not in self.errors and not self.cleaned_data[name]:
                self.add_error(name, forms.Field.default_error_messages["required"])
        return super().clean()

    def problem_fields(self) -> dict[str, str]:
        given = self.cleaned_data
        picked = {"to": "people", "topic": "topics"}
        return {
            **{path: name for path, name in picked.items() if name in given},
            "audience.filter": "filter",
            "audience.segment": "segment",
            "audience.exclude": "exclude",
            "audience": "audience" if "audience" in given else "who",
            "account": "accounts",
            "fields": "recipient_fields",
            **({"template": "sends"} if given.get("sends") == "payload" else {}),
        }

    def put(self, app: App, fields: dict[str, Any]) -> Rule:
        for name, field in self._row_fields().items():
            # Rows that are as they were shown leave the expression as it was written.
            if name in fields and fields[name] == _cleaned(field, self.initial.get(name)):
                fields[name] = self.stored[_api_name(name)]
        own = ("event_type", "action", "enabled", *_PLAIN, *self._row_fields())
        given = {_api_name(n): fields[n] for n in own if fields.get(n, []) != []}
        given |= {name: _FLAGS[fields[name]] for name in ("inbox", "mandatory") if name in fields}
        given |= target_of(fields, self.stored)
        for name, picked in (("to", "people"), ("topic", "topics")):
            if texts := fields.get(picked):
                is_same = texts == fixed_texts(self.stored.get(name, ""))
                given[name] = self.stored[name] if is_same else _constant(texts)
        if fields.get("no_layout"):
            given["layout"] = None
        if fields.get("sends") == "payload":
            if "payload" not in given or "to" not in given:
                raise Invalid.field("sends", str(_("Name people, and give the payload below.")))
            given["channels"] = [Channel.WEBHOOK]
        if codes := fields.get("accounts"):
            given["account"] = self._by_channel(app, codes)
        given["code"] = fields["code"] or code_from(
            given["event_type"].replace(".", " "),
            lambda code: Rule.objects.filter(app=app, code=code).exists(),
            "rule",
        )
        return (put_rule if self.instance.pk else create_rule)(app, parse(RuleIn, given))

    def _by_channel(self, app: App, codes: list[str]) -> dict[str, str]:
        before = self.stored.get("account", {}).items()
        pairs = {(channel, code) for channel, code in before if code in codes}
        new = Account.objects.filter(app=app, code__in=set(codes) - {code for _c, code in pairs})
        pairs.update(new.values_list("channel", "code"))
        if len(dict(pairs)) < len(pairs):
            raise Invalid.field("accounts", str(_("Pick one account for each channel.")))
        return dict(sorted(pairs))


def _api_name(name: str) -> str:
    return "fields" if name == "recipient_fields" else name


def _cleaned(field: RowsField, rows: Any) -> Any:
    try:
        return field.to_python(rows)
    except forms.ValidationError:
        return None


def _constant(texts: list[str]) -> str:
    return quoted(texts[0]) if len(texts) == 1 else f"[{', '.join(map(quoted, texts))}]"
