"""The console's two forms of an import: the upload, and how to read what was uploaded."""

import re
import unicodedata
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from core.admin.forms import check_with
from core.admin.jobs import JobForm
from core.admin.widgets import PickerField
from core.admin.widgets.codes import code_from
from notify.imports.models import Import
from notify.imports.options import ImportOptions
from notify.imports.parsing.columns import attribute_name
from notify.imports.vocabulary import (
    ATTRIBUTE_PREFIX,
    FIELDS,
    IGNORE,
    MAX_COLUMNS,
    DateOrder,
    DecimalMark,
    Kind,
)
from notify.preferences.models import Topic, TopicKind

ATTRIBUTE = "attribute"
FIELD_LABELS = {
    "id": _("Id"),
    "email": _("Email"),
    "phone": _("Phone"),
    "address": _("Address"),
    "channel": _("Channel"),
    "reason": _("Reason"),
    "name": _("Name"),
    "first_name": _("First name"),
    "last_name": _("Last name"),
    "avatar_url": _("Avatar"),
    "locale": _("Language"),
    "timezone": _("Time zone"),
    "country": _("Country"),
    "region": _("Region"),
    "active": _("Active"),
    "status": _("Status of the subscription"),
    "subscribed": _("Has subscribed"),
    "accepts_marketing": _("Accepts marketing"),
    "confirmed": _("Has confirmed"),
    "opted_out": _("Has opted out"),
    "unsubscribed_at": _("Time of unsubscribing"),
    "blocked": _("Is blocked"),
    "bounced_at": _("Has bounced"),
    "complained_at": _("Has complained"),
    "deleted_at": _("Was removed"),
}
_CODE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]*")
_OPTION = re.compile(r"`(\w+)`")


def _text(label: Any, help_text: Any) -> forms.CharField:
    return forms.CharField(
        label=label, help_text=help_text, required=False, widget=widgets.UnfoldAdminTextInputWidget
    )


def _choice(label: Any, choices: list[Any]) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label,
        choices=[("", _("As the file shows")), *choices],
        required=False,
        widget=widgets.UnfoldAdminSelectWidget,
    )


def _switch(label: Any, help_text: Any) -> forms.BooleanField:
    widget = widgets.UnfoldBooleanSwitchWidget
    return forms.BooleanField(label=label, help_text=help_text, required=False, widget=widget)


class UploadForm(JobForm):
    file = forms.FileField(
        label=_("File"),
        help_text=_("CSV, TSV, XLSX or JSON Lines, or a ZIP of one. You see it before any import."),
        widget=widgets.UnfoldAdminFileFieldWidget,
    )
    kind = forms.ChoiceField(label=_("Holds"), choices=Kind, widget=widgets.UnfoldAdminSelectWidget)

    sections = [(_("List"), ["app", "file", "kind"])]


class ReviewForm(forms.Form):
    """Beside its fields, each column posts `header_N`, `target_N` and `name_N`."""

    topic = PickerField(
        "topics",
        free=True,
        label=_("Topic"),
        help_text=_("Subscribes those in the file who have not said no."),
        required=False,
    )
    welcome = _switch(
        _("Welcome"), _("Starts the topic's welcome workflow for its new subscribers.")
    )
    overwrite = _switch(
        _("Overwrite"), _("A row that is matched by email also replaces filled fields.")
    )
    country = _text(_("Country"), _("For local phone numbers, such as DE."))
    encoding = _text(_("Encoding"), _("Such as cp1251. Usually it is detected."))
    sheet = _text(_("Sheet"), _("For a workbook with several lists."))
    date_order = _choice(_("Date order"), DateOrder.choices)
    decimal_mark = _choice(_("Decimal mark"), DecimalMark.choices)

    def __init__(self, job: Import, data: Any = None) -> None:
        super().__init__(data, initial=job.options)
        self.app_id, self.kind = job.app_id, Kind(job.options["kind"])
        if self.kind is Kind.SUPPRESSIONS:
            for name in ("topic", "welcome", "overwrite", "date_order", "decimal_mark"):
                del self.fields[name]

    def clean_topic(self) -> str:
        """A typed name stands for the topic of that name, or else for the code made from it."""
        typed: str = self.cleaned_data["topic"].strip()
        if not typed or _CODE.fullmatch(typed):
            return typed
        named = Topic.objects.filter(app=self.app_id, kind=TopicKind.LIST, name__iexact=typed)
        if topic := named.order_by("pk").first():
            return topic.code
        code = code_from(typed, fallback="")
        # Other scripts leave no trace in a code, so two lists would end up in one topic.
        if not code or any(c.isalpha() and "LATIN" not in unicodedata.name(c, "") for c in typed):
            raise forms.ValidationError(
                _("No code can be made from this name. Type one in Latin letters, such as news.")
            )
        return code

    @property
    def targets(self) -> list[tuple[str, Any]]:
        own = [(name, label) for name, label in FIELD_LABELS.items() if name in FIELDS[self.kind]]
        attribute = [(ATTRIBUTE, _("An attribute"))] if self.kind is Kind.RECIPIENTS else []
        return [*own, *attribute, (IGNORE, _("Do not import"))]

    def mapping(self) -> dict[str, str]:
        """What each header is to be read as, in the words of the `columns` option."""
        wanted, known = {}, dict(self.targets)
        for index in range(MAX_COLUMNS):
            header, target = (self.data.get(f"{part}_{index}") for part in ("header", "target"))
            if header and target == ATTRIBUTE and target in known:
                name = self.data.get(f"name_{index}", "").strip() or attribute_name(header)
                wanted[header] = ATTRIBUTE_PREFIX + name if name else IGNORE
            elif header and target in known:
                wanted[header] = target
        return wanted

    def options(self) -> ImportOptions | None:
        if self.is_valid() and self.cleaned_data.get("welcome") and not self.cleaned_data["topic"]:
            self.add_error("topic", _("Pick the topic whose welcome is to start."))
        if self.errors:
            return None
        return check_with(self, ImportOptions, kind=self.kind, columns=self.mapping())


def target_in_words(read_as: str) -> str:
    if read_as.startswith(ATTRIBUTE_PREFIX):
        return _("Attribute “%s”") % read_as.removeprefix(ATTRIBUTE_PREFIX)
    return str(FIELD_LABELS.get(read_as, _("Do not import")))


def with_labels(message: str) -> str:
    """The importer names options as the API does. The console names its own boxes."""
    labels = {name: field.label for name, field in ReviewForm.base_fields.items()}
    labels |= {**FIELD_LABELS, "columns": _("Columns")}
    return _OPTION.sub(
        lambda found: f"“{labels[found[1]]}”" if found[1] in labels else found[0], message
    )
