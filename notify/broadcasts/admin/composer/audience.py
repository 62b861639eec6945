"""The composer's first step: the fields that say who gets it, to and from the API's `audience`."""

from typing import Any

from django import forms
from django.db import OperationalError, transaction
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.admin.widgets import FilterField, ListField, PickerField
from core.db.sql import time_limit
from core.errors import Invalid
from core.models import App, Recipient
from notify.broadcasts.admin.composer import fields
from notify.broadcasts.audience.pagers import last_recipient_id, pager_for
from notify.broadcasts.requests import Audience, AudienceScope

# A longer list of ids is shown as lines of text.
MAX_PICKED_PEOPLE = 50
LIVE_COUNT_SECONDS = 2

SCOPES = [
    (AudienceScope.TOPIC, _("Subscribers of topics")),
    (AudienceScope.SEGMENT, _("A segment")),
    (AudienceScope.FILTER, _("Those who match a filter")),
    (AudienceScope.USER_IDS, _("Chosen people")),
    (AudienceScope.COUNTRY, _("Countries")),
    (AudienceScope.REGION, _("Regions")),
    (AudienceScope.ALL_ACTIVE_USERS, _("Everyone who is active")),
]
_IF_EMPTY = {
    "topic": _("Pick at least one topic."),
    "segment": _("Pick a segment."),
    "filter": _("Add at least one condition."),
    "user_ids": _("Pick at least one person."),
    "country": _("Add at least one country."),
    "region": _("Add at least one region."),
}


class AudienceFields(forms.Form):
    # None is chosen beforehand, so that "everyone" is never an oversight.
    scope = fields.radios(_("Send to"), SCOPES)
    topic = PickerField("topics", many=True, label=_("Topics"), required=False)
    segment = PickerField("segments", label=_("Segment"), required=False)
    people = PickerField("people", many=True, label=_("People"), required=False)
    pasted_people = fields.Lines(label=_("Or paste their ids"), help_text=_("One a line."))
    country = ListField(
        label=_("Countries"), help_text=_("Two letters each, such as DE."), required=False
    )
    region = ListField(label=_("Regions"), required=False)
    filter = FilterField(label=_("Only those who match"), required=False, count=False)
    exclude = PickerField("people", many=True, label=_("Leave out"), required=False)
    pasted_exclude = fields.Lines(label=_("Or paste ids to leave out"), help_text=_("One a line."))

    def audience(self) -> dict[str, Any]:
        """Raises `Invalid` unless every field that bears on it is right."""
        given = self.cleaned_data
        if not (scope := given.get("scope")):
            raise Invalid.field("scope", gettext("Choose whom to send it to."))
        own = "people" if scope == AudienceScope.USER_IDS else scope
        for name in (own, "filter", "exclude"):
            if name in self.errors:  # Leaving it out would widen the audience.
                raise Invalid.field(name, str(self.errors[name][0]))
        audience = {
            "scope": scope,
            "filter": given["filter"],
            "exclude": given["exclude"] + given["pasted_exclude"],
        }
        if scope in _IF_EMPTY:
            audience[scope] = given[own] + given["pasted_people"] if own == "people" else given[own]
            if not audience[scope]:
                raise Invalid.field(own, str(_IF_EMPTY[scope]))
        return audience


def audience_values(app: App, audience: dict[str, Any]) -> dict[str, Any]:
    listed = [audience["user_id"]] if "user_id" in audience else audience.get("user_ids", [])
    is_single = audience["scope"] == AudienceScope.SINGLE_USER
    values: dict[str, Any] = {
        name: audience[name]
        for name in ("topic", "segment", "country", "region", "filter")
        if name in audience
    }
    values["scope"] = AudienceScope.USER_IDS.value if is_single else audience["scope"]
    for name, ids in (("people", listed), ("exclude", audience.get("exclude", []))):
        can_be_picked = len(ids) <= MAX_PICKED_PEOPLE and not unknown_ids(app, ids)
        values[name if can_be_picked else f"pasted_{name}"] = ids
    return values


def unknown_ids(app: App, ids: list[str]) -> list[str]:
    people = Recipient.objects.filter(app=app, external_id__in=ids)
    known = set(people.values_list("external_id", flat=True))
    return [each for each in dict.fromkeys(ids) if each not in known]


def quick_count(app: App, audience: Audience) -> int | None:
    """None if it would take too long."""
    try:
        with transaction.atomic(), time_limit(LIVE_COUNT_SECONDS):
            pager = pager_for(app.pk, audience, last_recipient_id(app))
            if audience.user_ids:  # Its own count includes ids that name nobody.
                return pager.page(0, len(audience.user_ids)).people.count()
            return pager.count()
    except OperationalError:
        return None
