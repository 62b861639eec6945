"""Registers each kind of thing that a picker can offer."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import QuerySet

from channels.models import Account
from core.admin.widgets.sources import Listed, Source, register
from core.app_settings import layout_codes
from core.models import App, Recipient, Tenant
from core.vocabulary import Channel
from notify.broadcasts.models import Broadcast
from notify.events.models import Event, Rule
from notify.preferences.models import NotificationType, Topic, TopicKind
from notify.recipients.selectors import search
from notify.segments.filters import MAX_PATH_STEPS
from notify.segments.models import Segment
from notify.templates.models import Layout, Status, Template
from notify.workflows.models import Workflow

# Names of events and attributes are read from the newest rows, since no table lists them.
SAMPLED_EVENTS = 5000
SAMPLED_PEOPLE = 500


def _of_app(model: Any, *order: str, **conditions: Any) -> Callable[[int], QuerySet[Any]]:
    return lambda app_id: model.objects.filter(app=app_id, **conditions).order_by(*order)


def _layouts(app_id: int) -> list[tuple[str, str]]:
    names = dict(Layout.objects.filter(app=app_id).values_list("code", "name"))
    return [(code, names.get(code) or code) for code in layout_codes(App.objects.get(pk=app_id))]


def _events(app_id: int) -> list[tuple[str, str]]:
    seen = Event.objects.filter(app=app_id).order_by("-pk").values_list("type", flat=True)
    awaited = Rule.objects.filter(app=app_id).values_list("event_type", flat=True)
    names = {*seen[:SAMPLED_EVENTS], *(name for name in awaited if "*" not in name)} - {""}
    return [(name, name) for name in sorted(names)]


def _attributes(app_id: int) -> list[tuple[str, str]]:
    stored = Recipient.objects.filter(app=app_id).values_list("attributes", flat=True)
    sample = [*stored.order_by("-pk")[:SAMPLED_PEOPLE], *stored.order_by("pk")[:SAMPLED_PEOPLE]]
    return [(name, name) for name in sorted({path for each in sample for path in _paths(each)})]


def _paths(values: dict[str, Any], depth: int = 1) -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, dict) and depth < MAX_PATH_STEPS:
            yield from (f"{name}.{path}" for path in _paths(value, depth + 1))
        else:
            yield name


_USABLE = [Status.DRAFT, Status.ACTIVE]

register("topics", Source(_of_app(Topic, "name", "code", kind=TopicKind.LIST)))
register("all-topics", Source(_of_app(Topic, "-pk")))  # With those that have watchers.
register("segments", Source(_of_app(Segment, "name", "code")))
register("types", Source(_of_app(NotificationType, "code")))
register("workflows", Source(_of_app(Workflow, "name", "code")))
register(
    "templates",
    Source(_of_app(Template, "code", status__in=_USABLE), label="code", search=["code"]),
)
register(
    "accounts",
    Source(
        _of_app(Account, "tenant", "code", for_events=False),
        label="code",
        hint="provider",
        search=["code", "provider"],
    ),
)
register(
    "tenants",
    Source(_of_app(Tenant, "-pk", deleted_at=None), "external_id", search=["external_id", "name"]),
)
register(
    "people", Source(_of_app(Recipient, erased_at=None), "external_id", hint="email", search=search)
)
register("broadcasts", Source(_of_app(Broadcast, "-pk"), "id", search=["name"]))
register("layouts", Listed(_layouts))
register("events", Listed(_events))
register("attributes", Listed(_attributes))
register("channels", Listed(lambda app_id: Channel.choices))
