"""The kinds of setting in a manifest. A new kind is one more row in `KINDS`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from django.db.models import Model, Q, QuerySet
from pydantic import BaseModel

from core.db.lookups import change
from core.models import App, Tenant
from notify.events.models import Rule, Source, Subscription
from notify.events.rules.actions import put_rule
from notify.events.rules.schemas import RuleIn, export_rule
from notify.events.sources.actions import export_source, put_source
from notify.events.sources.grants import is_granted
from notify.events.sources.schemas import SourceIn
from notify.events.subscriptions.actions import export_subscription, put_subscription
from notify.events.subscriptions.schemas import SubscriptionIn
from notify.manifests.variables import url_variable
from notify.preferences.models import NotificationType, Topic, TopicKind
from notify.preferences.topics import TopicIn, change_topic, create_topic
from notify.preferences.types import TypeIn, create_type
from notify.segments.actions import export_segment, put_segment
from notify.segments.models import Segment
from notify.segments.schemas import SegmentIn
from notify.templates.actions import export_template, get_version, put_template
from notify.templates.includes import included_in
from notify.templates.layouts import put_layout
from notify.templates.models import Layout, Partial, Status, Template
from notify.templates.partials import put_partial
from notify.templates.schemas import LayoutIn, PartialIn, TemplateIn
from notify.tenants.actions import HAS_SETTINGS, export_tenant, save_tenant
from notify.tenants.schemas import TenantIn
from notify.workflows.definitions.actions import export_workflow, put_workflow
from notify.workflows.models import Workflow
from notify.workflows.schemas import WorkflowIn


@dataclass(frozen=True)
class Kind:
    """A list in a manifest, of rows that have an `app` and a key."""

    model: type[Model]
    schema: type[BaseModel]
    put: Callable[[App, Any], object]  # Creates the row, or replaces it whole.
    export: Callable[[Any], dict[str, Any]]  # What `schema` takes to make the row again.
    # What `put` may change and `export` leaves out. A difference names it, without its value.
    unshown: Callable[[Any], Mapping[str, Any]] = lambda row: {}
    # Fields in which `${NAME}` stands for an environment variable.
    from_environment: tuple[str, ...] = ()
    # The variables that an export has for fields of `unshown`. An unset one keeps the value.
    variables: Callable[[Any], Mapping[str, str]] = lambda row: {}
    # What the operator must be told about the row that `put` returned, once it is stored.
    notes: Callable[[Any], Iterable[str]] = lambda row: ()
    # What looks wrong with that row, given what `export` made of it before.
    warnings: Callable[[Any, Mapping[str, Any]], Iterable[str]] = lambda row, before: ()
    # The codes of its own kind that an item names. Those are applied before it.
    needs: Callable[[dict[str, Any]], Iterable[str]] = lambda fields: ()
    # The field that names an item, and its column.
    key: str = "code"
    key_column: str = "code"
    exported: Q = field(default_factory=Q)

    def rows(self, app: App) -> QuerySet[Any]:
        return self.model._default_manager.filter(app=app).order_by(self.key_column)

    def for_file(self, row: Model) -> dict[str, Any]:
        return {**self.export(row), **self.variables(row)}


def _fields_that_are_set(schema: type[BaseModel], row: Model) -> dict[str, Any]:
    names = dict.fromkeys(["code", *schema.model_fields])
    return {name: value for name in names if (value := getattr(row, name))}


class ListedType(TypeIn):
    """A file also says which types came from tenants' sends, so that a copy keeps them apart."""

    only_in_tenants: bool = False


def _put_type(app: App, given: ListedType) -> NotificationType:
    # Every field is named, so that one which is left out goes back to its default.
    whole = TypeIn(**{name: getattr(given, name) for name in TypeIn.model_fields})
    stored = NotificationType.objects.filter(app=app, code=given.code).first()
    if stored is None:
        created = create_type(app, whole)
        return change(created, {"only_in_tenants": True}) if given.only_in_tenants else created
    stored.app = app  # Its own sends have settled `only_in_tenants`.
    return change(stored, whole.as_fields(app))


def _export_type(kind: NotificationType) -> dict[str, Any]:
    fields = _fields_that_are_set(TypeIn, kind)
    return fields if kind.is_app_wide else fields | {"only_in_tenants": True}


def _put_topic(app: App, given: TopicIn) -> Topic:
    stored = Topic.objects.filter(app=app, code=given.code).first()
    return change_topic(stored, dict(given)) if stored else create_topic(app, given)


def _export_topic(topic: Topic) -> dict[str, Any]:
    fields = _fields_that_are_set(TopicIn, topic)
    if not topic.is_watchers:
        del fields["kind"]
    return fields


class TemplateInUse(TemplateIn):
    """A file says what is in use, so here a template is active unless it says otherwise."""

    status: Status = Status.ACTIVE


def _put_template(app: App, given: TemplateInUse) -> Template:
    return put_template(app, given.model_copy(update={"status": given.status}))


def _export_template(template: Template) -> dict[str, Any]:
    """The version in use, and not a draft that is being written beside it."""
    fields = export_template(template)
    if template.active_version:
        in_use = get_version(template, template.active_version).definition()
        fields = {"code": template.code, **in_use, "sample_data": template.sample_data}
    return {name: value for name, value in fields.items() if value}


def _grants(source: Source) -> dict[str, Any]:
    return {"grant": [is_granted(source.app, topic) for topic in source.kafka_topics]}


def _subscription_secrets(subscription: Subscription) -> dict[str, Any]:
    return {name: subscription.account.config.get(name) for name in ("url", "secret")}


def _subscription_variables(subscription: Subscription) -> dict[str, str]:
    return {"url": url_variable(subscription.code)} if subscription.url else {}


def _subscription_notes(subscription: Subscription) -> Iterator[str]:
    if subscription.new_secret:
        yield f"Its secret is shown only now: {subscription.new_secret}"


def _subscription_warnings(subscription: Subscription, before: Mapping[str, Any]) -> Iterator[str]:
    if subscription.url and subscription.url == subscription.origin != before.get("url"):
        yield f"It posts to {subscription.url}, with no path. If there is one, give the whole URL."


# In the order of applying: each may name those above it.
KINDS = {
    "types": Kind(NotificationType, ListedType, _put_type, _export_type),
    "topics": Kind(Topic, TopicIn, _put_topic, _export_topic, exported=Q(kind=TopicKind.LIST)),
    # One that was made on first use has nothing to say, and is made again in the same way.
    "tenants": Kind(
        Tenant,
        TenantIn,
        partial(save_tenant, replace=True),
        export_tenant,
        key="id",
        key_column="external_id",
        exported=HAS_SETTINGS & Q(deleted_at=None),
    ),
    # What includes a partial is compiled at the end, since the file may change that as well.
    "partials": Kind(
        Partial,
        PartialIn,
        partial(put_partial, recompile=False),
        partial(_fields_that_are_set, PartialIn),
        needs=lambda fields: included_in(str(fields.get("source"))),
    ),
    "layouts": Kind(Layout, LayoutIn, put_layout, partial(_fields_that_are_set, LayoutIn)),
    "templates": Kind(Template, TemplateInUse, _put_template, _export_template),
    "workflows": Kind(Workflow, WorkflowIn, put_workflow, export_workflow),
    "segments": Kind(Segment, SegmentIn, put_segment, export_segment),
    "rules": Kind(Rule, RuleIn, put_rule, export_rule),
    "sources": Kind(
        Source, SourceIn, partial(put_source, by_operator=False), export_source, unshown=_grants
    ),
    "subscriptions": Kind(
        Subscription,
        SubscriptionIn,
        put_subscription,
        export_subscription,
        unshown=_subscription_secrets,
        from_environment=("url", "secret"),
        variables=_subscription_variables,
        notes=_subscription_notes,
        warnings=_subscription_warnings,
    ),
}
# Whoever can run `notify apply` has the database, and so may grant Kafka topics.
OPERATOR_KINDS = KINDS | {
    "sources": replace(KINDS["sources"], put=partial(put_source, by_operator=True))
}
