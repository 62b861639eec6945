"""The composer's fields that say how and when it goes, to and from the API's body."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from channels.models import Account
from core.admin.widgets import PickerField, ValuesField
from core.errors import Invalid
from core.models import App
from core.models.app import BUILT_IN_LAYOUT
from core.vocabulary import Channel, Durability, Priority
from notify.broadcasts.admin.composer import fields
from notify.broadcasts.requests import IfLate, Measure, VariantTest
from notify.templates.models import Layout

# These have the same name and value in the form as in the API, and are left out when empty.
PLAIN = (
    *("name", "data", "archive", "tenant", "type", "section", "priority", "locale"),
    *("mandatory", "durability", "batch_size", "event_id", "group", "payload", "metadata"),
)
_TRANSLATED = (
    *("inbox", "send_at", "local_time", "if_late", "expires_at", "rate_limit", "tracking"),
    *("variant_test", "layout", "account", "personalize"),
)
SHOWN = (*PLAIN, *_TRANSLATED)
TRACKED = ("opens", "clicks")
NO_LAYOUT = "(none)"

WHEN = [
    ("now", _("As soon as I send it")),
    ("later", _("At a set time")),
    ("local", _("At each person's own local time")),
]
PERIODS = {1: _("a second"), 60: _("a minute"), 3600: _("an hour"), 86_400: _("a day")}
_TRACKING = [("", _("As the app does")), ("on", _("Yes")), ("off", _("No"))]


class DeliveryFields(forms.Form):
    name = fields.text(_("Name"), _("Only operators see it."), maxlength=255)
    channels = forms.MultipleChoiceField(
        label=_("Channels"),
        help_text=_("With none ticked: those of the template, the type or the app."),
        choices=Channel,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    inbox = fields.switch(_("Put a copy in each inbox"), initial=True)
    personalize = fields.switch(
        _("Fill in variables"), _("Each person gets their own values for {{ }}."), initial=True
    )
    data = ValuesField(  # type: ignore[assignment]
        label=_("Values for variables"), help_text=_("The same for everyone."), required=False
    )

    when = fields.radios(_("When"), WHEN, "now")
    send_at = fields.Moment(label=_("Start at"))
    local_time = fields.text(
        _("Local time"), _("In each recipient's time zone."), type="datetime-local"
    )
    if_late = fields.choice(_("Where the local time has passed"), IfLate)
    rate_count = fields.count(_("Spread it out: messages, at most"), _("On each channel."))
    rate_seconds = fields.choice(_("In each"), PERIODS, initial=60)
    expires_at = fields.Moment(label=_("Send nothing after"))

    has_test = fields.switch(_("Test the variants, and send the winner to the rest"))
    test_percent = fields.number(
        _("Share of the audience in the test, in percent"), initial=20, min_value=0, max_value=100
    )
    test_hours = fields.number(_("Hours to wait"), initial=4, min_value=0.0166, max_value=168)
    winner_by = fields.choice(_("The winner has the most"), Measure, initial=Measure.CLICKS)
    track_opens = fields.choice(_("Track opens"), _TRACKING)
    track_clicks = fields.choice(_("Track clicks"), _TRACKING)
    archive = fields.switch(_("Show it on the topic's public page"))

    type = PickerField(
        "types",
        label=_("Type"),
        help_text=_("What recipients' preferences attach to."),
        required=False,
    )
    tenant = PickerField(
        "tenants",
        label=_("Tenant"),
        help_text=_("The messages belong to it. It does not narrow the audience."),
        required=False,
    )
    accounts = PickerField(
        "accounts",
        many=True,
        label=_("Accounts"),
        help_text=_("At most one for each channel. By default, the app's usual ones."),
        required=False,
    )
    sender = PickerField(
        "people", label=_("Sender"), help_text=_("Shown in the inbox."), required=False
    )
    layout = fields.choice(_("Email layout"), ())
    section = fields.choice(_("Section of the inbox"), ())
    priority = fields.choice(_("Priority"), Priority, initial=Priority.NORMAL)
    durability = fields.choice(_("Durability"), Durability, initial=Durability.REQUIRED)
    locale = fields.text(_("One language for everyone"), _("Such as en or zh-CN."))
    mandatory = fields.switch(
        _("Mandatory"), _("It ignores preferences, and has no unsubscribe link.")
    )
    batch_size = fields.count(_("Recipients in one batch"))
    event_id = fields.text(_("Event id"), _("Nobody gets two messages with the same one."))
    group = fields.text(_("Group"))
    payload = ValuesField(label=_("Payload for webhooks"), required=False)
    metadata = ValuesField(label=_("Metadata"), required=False)

    def offer_choices(self, app: App) -> None:
        own = Layout.objects.filter(app=app).order_by("code").values_list("code", flat=True)
        layouts = {"": _("The usual one"), BUILT_IN_LAYOUT: _("Built-in"), NO_LAYOUT: _("None")}
        sections = {each["code"]: each["code"] for each in app.sections}
        self._offer("layout", layouts | {code: code for code in own})
        self._offer("section", {"": _("The usual one")} | sections)
        periods = {str(seconds): label for seconds, label in PERIODS.items()}
        self._offer("rate_seconds", periods, gettext("%s seconds"))

    def _offer(self, name: str, choices: dict[str, Any], label: str = "%s") -> None:
        field: Any = self.fields[name]
        if stored := str(self.initial.get(name) or ""):
            choices.setdefault(stored, label % stored)
        field.choices = choices

    def delivery(self, app: App, variant_count: int) -> dict[str, Any]:
        given = self.cleaned_data
        body = {name: given[name] for name in PLAIN if given[name]} | {"inbox": given["inbox"]}
        body |= self._times()
        if given["sender"]:
            body["sender"] = given["sender"]
        if given["layout"]:
            body["layout"] = None if given["layout"] == NO_LAYOUT else given["layout"]
        if given["accounts"]:
            body["account"] = _by_channel(app, given["accounts"])
        if given["rate_count"]:
            body["rate_limit"] = _rate(given["rate_count"], int(given["rate_seconds"] or 60))
        tracking = {n: given[f"track_{n}"] == "on" for n in TRACKED if given[f"track_{n}"]}
        if given["has_test"] and variant_count > 1:
            body["variant_test"] = test = self._test()
            if not tracking.setdefault(test["winner_by"], True):
                problem = gettext("The variant test needs this to be tracked.")
                raise Invalid.field(f"track_{test['winner_by']}", problem)
        return body | ({"tracking": tracking} if tracking else {})

    def _times(self) -> dict[str, Any]:
        given, times = self.cleaned_data, {}
        if name := {"later": "send_at", "local": "local_time"}.get(given["when"]):
            if not given[name]:
                raise Invalid.field(name, gettext("Give a date and a time."))
            times[name] = given[name] if name == "local_time" else given[name].isoformat()
        if given["when"] == "local" and given["if_late"]:
            times["if_late"] = given["if_late"]
        if given["expires_at"]:
            times["expires_at"] = given["expires_at"].isoformat()
        return times

    def _test(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not 0 < (given["test_percent"] or 0) < 100:
            raise Invalid.field("test_percent", gettext("Must be between 0 and 100."))
        if not given["test_hours"]:
            raise Invalid.field("test_hours", gettext("Say how long to wait."))
        return {
            "share": given["test_percent"] / 100,
            "wait_seconds": round(given["test_hours"] * 3600),
            "winner_by": given["winner_by"] or Measure.CLICKS.value,
        }


def delivery_values(request: dict[str, Any]) -> dict[str, Any]:
    same = (*PLAIN, "inbox", "send_at", "local_time", "if_late", "expires_at")
    values = {name: request[name] for name in same if request.get(name) is not None}
    values["when"] = (
        "later" if "send_at" in values else "local" if "local_time" in values else "now"
    )
    values["accounts"] = list(request.get("account", {}).values())
    values["layout"] = NO_LAYOUT if (layout := request.get("layout", "")) is None else layout
    if isinstance(request.get("sender"), str):
        values["sender"] = request["sender"]
    if rate := request.get("rate_limit"):
        values |= {"rate_count": rate["count"], "rate_seconds": rate["per_seconds"]}
    for name, is_on in (request.get("tracking") or {}).items():
        values[f"track_{name}"] = {True: "on", False: "off", None: ""}[is_on]
    if request.get("variant_test") is not None:
        test = VariantTest.model_validate(request["variant_test"])
        values |= {
            "has_test": True,
            "test_percent": f"{test.share * 100:g}",
            "test_hours": f"{test.wait_seconds / 3600:.7g}",
            "winner_by": test.winner_by.value,
        }
    return values


def _rate(count: int, seconds: int) -> dict[str, int]:
    if seconds == 60 and count % 60 == 0:  # A window of a second spreads them more smoothly.
        return {"count": count // 60, "per_seconds": 1}
    return {"count": count, "per_seconds": seconds}


def _by_channel(app: App, codes: list[str]) -> dict[str, str]:
    accounts = Account.objects.filter(app=app, code__in=codes)
    found = dict(accounts.values_list("channel", "code"))
    if set(found.values()) != set(codes):
        problem = gettext("Pick accounts that exist, and at most one for each channel.")
        raise Invalid.field("accounts", problem)
    return found
