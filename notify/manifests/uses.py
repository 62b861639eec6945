"""Finds what names a topic, type, segment, workflow or tenant that is about to be deleted."""

import ast
import warnings
from collections.abc import Iterator
from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from core.models import Tenant
from core.usage import deleting, refuse_if_used
from notify.broadcasts.models import Broadcast, Status
from notify.events.models import Rule
from notify.preferences.models import NotificationType, Topic
from notify.segments.filters import TOPIC_FIELDS
from notify.segments.models import Segment
from notify.templates.active import current_versions
from notify.workflows.models import Workflow

_TARGETS = ("topic", "audience", "to")  # The fields of a rule that may name a topic.


@receiver(deleting, sender=Topic)
def refuse_used_topic(row: Topic, **_: Any) -> None:
    def is_in(value: Any) -> bool:
        return row.code in _topics_in(value)

    # Only those that mention the code are read: watchers topics may be deleted all day.
    rules = Rule.objects.filter(app=row.app_id, definition__icontains=row.code)
    jobs = Broadcast.objects.unfinished().filter(app=row.app_id, audience__icontains=row.code)
    segments = Segment.objects.filter(app=row.app_id, filter__icontains=row.code)
    refuse_if_used(
        f"topic {row.code!r}",
        rules=[rule for rule in rules if is_in({name: _given(rule, name) for name in _TARGETS})],
        broadcasts=[job for job in jobs if is_in(job.audience)],
        segments=[segment for segment in segments if is_in(segment.filter)],
    )


@receiver(deleting, sender=Segment)
def refuse_used_segment(row: Segment, **_: Any) -> None:
    rules = Rule.objects.filter(app=row.app_id, definition__icontains=row.code)
    # One that has started has its own copy of the filter.
    waiting = Broadcast.objects.filter(
        app=row.app_id, started_at=None, audience__contains={"segment": row.code}
    ).exclude(status__in=(Status.CANCELLED, Status.RECALLED))
    refuse_if_used(
        f"segment {row.code!r}",
        rules=[rule for rule in rules if row.code in _named(_given(rule, "audience"), "segment")],
        broadcasts=waiting.defer("id_lists"),
    )


@receiver(deleting, sender=NotificationType)
def refuse_used_type(row: NotificationType, **_: Any) -> None:
    """Their next send would fail, or make it anew without its channels and its other settings."""
    versions = current_versions(row.app_id).filter(type=row.code).select_related("template")
    templates = {version.template for version in versions}
    sends = Q(pk__in=[])
    for template in templates:
        sends |= Q(steps__contains=[{"send": {"template": template.code}}])
    refuse_if_used(
        f"type {row.code!r}",
        rules=Rule.objects.filter(app=row.app_id, definition__contains={"type": row.code}),
        broadcasts=Broadcast.objects.unfinished().filter(
            app=row.app_id, notification__type=row.code
        ),
        templates=templates,
        workflows=Workflow.objects.filter(sends, app=row.app_id),
    )


@receiver(deleting, sender=Workflow)
def refuse_used_workflow(row: Workflow, **_: Any) -> None:
    names_it = {"workflow": row.code}
    refuse_if_used(
        f"workflow {row.code!r}",
        rules=Rule.objects.filter(app=row.app_id, definition__contains=names_it),
        broadcasts=Broadcast.objects.unfinished().filter(
            app=row.app_id, started_at=None, request__contains=names_it
        ),
        topics=Topic.objects.filter(app=row.app_id, welcome_workflow=row.code),
    )


@receiver(deleting, sender=Tenant)
def refuse_used_tenant(row: Tenant, **_: Any) -> None:
    """A rule would make it again. Its broadcasts and runs are its own, and go with it."""
    rules = Rule.objects.filter(app=row.app_id, definition__has_key="tenant")
    refuse_if_used(
        f"tenant {row.external_id!r}",
        rules=[rule for rule in rules if row.external_id in _texts(_given(rule, "tenant"))],
    )


def _given(rule: Rule, name: str) -> Any:
    """The fixed values that a field may give. What it computes from the event is left out."""
    value = rule.definition.get(name)
    if not isinstance(value, str):
        return value
    try:
        # Jinja writes texts, lists, objects and choices as Python does.
        with warnings.catch_warnings(action="ignore"):
            return _fixed(ast.parse(value.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _fixed(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.BoolOp(values=parts):
            return [_fixed(part) for part in parts]
        case ast.IfExp():
            return [_fixed(node.body), _fixed(node.orelse)]
        case ast.Dict():
            return {str(_fixed(k)): _fixed(v) for k, v in zip(node.keys, node.values, strict=True)}
    return None


def _topics_in(value: Any) -> set[str]:
    """Of audiences, targets and filters."""
    compared = (each for each in _objects(value) if each.get("field") in TOPIC_FIELDS)
    return _named(value, "topic").union(*(_texts(each.get("value")) for each in compared))


def _named(value: Any, key: str) -> set[str]:
    return {text for each in _objects(value) for text in _texts(each.get(key))}


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _objects(inner)


def _texts(value: Any) -> list[str]:
    if isinstance(value, list):
        return [text for inner in value for text in _texts(inner)]
    return [str(value)] if isinstance(value, str | int) else []
