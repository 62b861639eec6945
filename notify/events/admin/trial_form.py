"""The event with which a rule is tried: typed as rows, and suggested by those that came before."""

from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from core.admin.widgets import ValuesField
from notify.events.models import Event, Rule
from notify.events.patterns import matches
from notify.events.rules.planner import expressions_in
from notify.templates.models import Template
from notify.workflows.definitions.names import paths_in

EVENTS_SEARCHED = 1000
EVENTS_OFFERED = 5
MAX_FIELDS_OFFERED = 200
MAX_FIELD_DEPTH = 4


class TrialForm(forms.Form):
    type = forms.CharField(label=_("Event"), widget=widgets.UnfoldAdminTextInputWidget)
    data = ValuesField(label=_("Its data"), required=False)  # type: ignore[assignment]
    attributes = ValuesField(
        label=_("Beside its data"),
        help_text=_("Seldom needed: source, subject, tenant and the like."),
        required=False,
    )

    def event(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "specversion": "1.0",
            **given["attributes"],
            "type": given["type"],
            "data": given["data"],
        }


def recent_events(app_id: int, pattern: str) -> list[Event]:
    """Among the app's newest, since no index finds an event by its type."""
    own = Event.objects.filter(app=app_id).order_by("-pk")
    newest = own.values_list("pk", "type")[:EVENTS_SEARCHED]
    keys = [pk for pk, kind in newest if matches(pattern, kind)][:EVENTS_OFFERED]
    return list(own.filter(pk__in=keys, raw=None, erased_at=None))


def field_names(events: list[Event]) -> list[str]:
    names = (name for event in events for name in _names_in(event.data, MAX_FIELD_DEPTH))
    return sorted(set(names))[:MAX_FIELDS_OFFERED]


def like_event(event: Event) -> dict[str, Any]:
    beside = {k: v for k, v in event.attributes.items() if k not in ("traceparent", "tracestate")}
    return {"type": event.type, "data": event.data, "attributes": {"source": event.source} | beside}


def blank_event(rule: Rule) -> dict[str, Any]:
    """With a row for each field that the rule reads, and its template's sample data."""
    template = Template.objects.filter(
        app=rule.app_id, code=rule.definition.get("template")
    ).first()
    data: dict[str, Any] = dict(template.sample_data) if template else {}
    read = [rule.definition.get("when", ""), *(e for _path, e in expressions_in(rule.definition))]
    paths = [path[1:] for each in read for path in paths_in(each) if path[0] == "data" and path[1:]]
    paths += [tuple(name.split(".")) for name in (template.variables if template else ())]
    for *parents, name in sorted(paths, key=len, reverse=True):
        level: Any = data
        for parent in parents:
            level = level.setdefault(parent, {}) if isinstance(level, dict) else None
        if isinstance(level, dict):
            level.setdefault(name, "")
    return {"type": rule.event_type.replace("*", "example"), "data": data}


def _names_in(data: Mapping[str, Any], depth: int) -> Iterator[str]:
    for name, value in data.items():
        if isinstance(value, dict) and value and depth > 1:
            yield from (f"{name}.{inside}" for inside in _names_in(value, depth - 1))
        else:
            yield name
