"""The form of each kind of step."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext_lazy as _

from core.admin.widgets import PickerField
from core.vocabulary import OUTSIDE_CHANNELS, Channel
from notify.workflows.admin.fields import GROUPS, DurationField, ValueField
from notify.workflows.admin.step_form import StepForm, Values
from notify.workflows.steps.digests import MAX_DIGEST_COUNT
from notify.workflows.steps.throttle import MAX_THROTTLE_COUNT
from notify.workflows.steps.waits import WEEKDAYS


def _choice(label: Any, choices: Any, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, required=False, **options)


def _boxes(label: Any, choices: Any, help_text: Any) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label=label,
        choices=choices,
        help_text=help_text,
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


def _clock_time() -> forms.RegexField:
    return forms.RegexField(
        r"^([01][0-9]|2[0-3]):[0-5][0-9]$",
        label=_("Time"),
        help_text=_("On the person's own clock."),
        error_messages={"invalid": _("Enter a valid time.")},
        widget=forms.TextInput({"type": "time"}),
        required=False,
    )


def _weekdays() -> forms.MultipleChoiceField:
    days = {day: WEEKDAYS_ABBR[index] for index, day in enumerate(WEEKDAYS)}
    return _boxes(_("Days"), days, _("With none, on any day."))


def _in_order(chosen: Iterable[str] | None, order: Iterable[str]) -> list[str]:
    """As checkboxes give them back."""
    return [str(each) for each in order if each in (chosen or ())]


def _way_of(settings: Values, *ways: str) -> str:
    return next(way for way in ways if way in settings)


class SendForm(StepForm):
    kind_name = "send"
    title = _("Send")
    purpose = _("A message, from a template")
    needed = ("template", "account", "channel", "address", "address_from")
    advanced = ("kind", "thread")
    shown_when = {
        "channels": ("way", "person"),
        "account": ("way", "account"),
        "channel": ("way", "channel"),
        **dict.fromkeys(("address_way", "kind", "thread"), ("way", "account", "channel")),
        "address": ("address_way", "address"),
        "address_from": ("address_way", "address_from"),
    }

    template = PickerField("templates", label=_("Template"), required=False)
    way = _choice(
        _("Send it to"),
        {
            "person": _("the person"),
            "account": _("one place, such as a chat group, through an account"),
            "channel": _("one place, through the tenant's own account"),
        },
    )
    channels = _boxes(_("Channels"), Channel.choices, _("With none, the template's usual ones."))
    account = PickerField("accounts", label=_("Account"), required=False)
    channel = _choice(_("Channel"), [(each.value, each.label) for each in OUTSIDE_CHANNELS])
    address_way = _choice(
        _("Its address"),
        {
            "": _("the account's own"),
            "address": _("always the same"),
            "address_from": _("from the data or the tenant"),
        },
    )
    address = forms.CharField(label=_("Address"), required=False)
    address_from = ValueField(
        {name: GROUPS[name] for name in ("data", "tenant.attributes")},
        label=_("Take the address from"),
        required=False,
    )
    kind = _choice(
        _("Kind of chat"), {"": _("as usual"), "direct": _("direct"), "group": _("group chat")}
    )
    thread = forms.CharField(label=_("Thread"), required=False)

    def values_from(self, settings: Values) -> Values:
        to: Values = settings.get("to", {})
        return to | {
            "template": settings.get("template"),
            "channels": _in_order(settings.get("channels"), Channel.values),
            "way": _way_of(to, "account", "channel") if to else "person",
            "address_way": next((way for way in ("address", "address_from") if way in to), ""),
        }

    def settings_from(self, values: Values) -> Values:
        settings = {"template": values["template"], "channels": values["channels"]}
        if values["way"] in ("account", "channel"):
            of_place = ("account", "channel", "address", "address_from", "kind", "thread")
            settings["to"] = {name: values[name] for name in of_place}
        return settings


class DelayForm(StepForm):
    kind_name = "delay"
    title = _("Wait")
    purpose = _("For a while, or until a time")
    defaults = {"seconds": 600}
    needed = ("way", "seconds", "at", "until", "offset")
    shown_when = {
        "seconds": ("way", "seconds"),
        **dict.fromkeys(("at", "weekdays"), ("way", "at")),
        **dict.fromkeys(("until", "side"), ("way", "until")),
        "offset": ("side", "before", "after"),
    }

    way = _choice(
        _("Wait"),
        {
            "seconds": _("for a length of time"),
            "at": _("until a time of day"),
            "until": _("until a date and time that the run is given"),
        },
    )
    seconds = DurationField(label=_("How long"), required=False)
    at = _clock_time()
    weekdays = _weekdays()
    until = ValueField(GROUPS, label=_("Take the time from"), required=False)
    side = _choice(
        _("Go on"), {"": _("at that time"), "before": _("before it"), "after": _("after it")}
    )
    offset = DurationField(label=_("By how much"), required=False)

    def values_from(self, settings: Values) -> Values:
        offset = settings.get("offset_seconds", 0)
        return settings | {
            "way": _way_of(settings, "seconds", "at", "until"),
            "weekdays": _in_order(settings.get("weekdays"), WEEKDAYS),
            "side": "" if not offset else "after" if offset > 0 else "before",
            "offset": abs(offset) or None,
        }

    def settings_from(self, values: Values) -> Values:
        offset = -values["offset"] if values["side"] == "before" else values["offset"]
        own = {name: values[name] for name in ("seconds", "at", "weekdays", "until")}
        return own | {"offset_seconds": offset}


class EventWaitForm(StepForm):
    kind_name = "wait"
    title = _("Wait for an event")
    purpose = _("Such as a payment, with a time limit")
    defaults = {"seconds": 86400}
    needed = ("event", "key", "seconds")

    event = PickerField("events", free=True, label=_("Event"), required=False)
    key = ValueField(
        label=_("It must have the same"),
        help_text=_("Such as order_id, so that only the event of this order counts."),
        required=False,
    )
    event_key = ValueField(
        {"data": _("a field of the event's data"), "subject": _("the event's subject")},
        blank=_("the same field of its data"),
        label=_("The event has that value in"),
        required=False,
    )
    seconds = DurationField(label=_("Wait for at most"), required=False)

    def check(self, values: Values) -> None:
        if values["key"].startswith(("recipient.", "tenant.")) and not values["event_key"]:
            self.add_error("event_key", _("Say where the event has this value."))


class ThrottleForm(StepForm):
    kind_name = "throttle"
    title = _("Throttle")
    purpose = _("Let only so many through, and drop the rest")
    defaults = {"seconds": 3600, "count": 1}
    needed = ("count", "seconds")

    count = forms.IntegerField(
        label=_("Let this many through"), min_value=1, max_value=MAX_THROTTLE_COUNT, required=False
    )
    seconds = DurationField(label=_("Within"), least=1, required=False)
    key = ValueField(
        blank=_("nothing else"), label=_("Count apart for each person, and by"), required=False
    )


class DigestForm(StepForm):
    kind_name = "digest"
    title = _("Digest")
    purpose = _("Gather many into one message")
    defaults = {"seconds": 3600}
    needed = ("way", "seconds", "at", "max_seconds", "type")
    advanced = ("max_count", "leading", "choice", "type")
    shown_when = {
        "seconds": ("way", "seconds", "sliding"),
        "max_seconds": ("way", "sliding"),
        **dict.fromkeys(("at", "weekdays"), ("way", "at")),
        "type": ("choice", "type"),
    }

    way = _choice(
        _("Gather"),
        {
            "seconds": _("for a length of time"),
            "sliding": _("until nothing new has come for a while"),
            "at": _("until a time of day"),
        },
    )
    seconds = DurationField(label=_("How long"), required=False)
    max_seconds = DurationField(label=_("In all, at most"), least=1, required=False)
    at = _clock_time()
    weekdays = _weekdays()
    key = ValueField(
        blank=_("nothing else"), label=_("Gather apart for each person, and by"), required=False
    )
    max_count = forms.IntegerField(
        label=_("Close it as soon as it holds"),
        min_value=1,
        max_value=MAX_DIGEST_COUNT,
        required=False,
    )
    leading = forms.BooleanField(label=_("The first goes at once"), required=False)
    choice = _choice(
        _("People may choose at once, daily or weekly"),
        {
            "": _("no"),
            "template": _("yes, for the type of the next step's template"),
            "type": _("yes, for a type that I pick"),
        },
    )
    type = PickerField("types", free=True, label=_("Type"), required=False)

    def values_from(self, settings: Values) -> Values:
        preference = settings.get("preference")
        return settings | {
            "way": "sliding" if settings.get("sliding") else _way_of(settings, "seconds", "at"),
            "weekdays": _in_order(settings.get("weekdays"), WEEKDAYS),
            "choice": "template" if preference is True else "type" if preference else "",
            "type": preference if isinstance(preference, str) else "",
        }

    def settings_from(self, values: Values) -> Values:
        same = ("seconds", "max_seconds", "at", "weekdays", "key", "max_count", "leading")
        return {name: values[name] for name in same} | {
            "sliding": values["way"] == "sliding",
            "preference": values["type"] or values["choice"] == "template",
        }

    def check(self, values: Values) -> None:
        if values["way"] == "sliding" and values["max_seconds"] < values["seconds"]:
            self.add_error("max_seconds", _("It cannot be shorter than the time above."))


FORMS: dict[str, type[StepForm]] = {
    form.kind_name: form for form in (SendForm, DelayForm, EventWaitForm, ThrottleForm, DigestForm)
}
