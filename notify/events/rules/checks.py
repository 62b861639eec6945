"""Refuses a rule that would fail on every event: text without its quotes, or a name of nothing."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from channels.models import Account
from core.app_settings import check_layout_code
from core.errors import Invalid, InvalidSection
from core.models import App
from core.rendering import RenderFailure
from core.rendering.expressions import evaluate
from core.schemas import Code, Input, parse
from notify.events.rules.planner import as_list, expressions_in
from notify.templates.models import Template
from notify.workflows.definitions.names import paths_in
from notify.workflows.models import Workflow

# What every event has or may have: CloudEvents' own attributes, and its tracing extension.
EVENT_NAMES = frozenset(
    {"data", "id", "type", "source", "subject", "time", "tenant", "extensions"}
    | {"datacontenttype", "dataschema", "traceparent", "tracestate"}
)

_HYPHENATED = re.compile(r"\w+(?:-\w+)+")
_LIKE_A_CODE = re.compile(r"[\w.:-]+")

Problems = Iterator[tuple[str, str]]


class _Topics(Input):
    topic: list[Code]


def check_definition(app: App, new: Mapping[str, Any], stored: Mapping[str, Any]) -> None:
    """Only what changes, so that a stored rule with such a fault can still be switched off."""
    changed = {name: value for name, value in new.items() if stored.get(name) != value}
    before = set(_expressions(stored))
    found = [
        (path, problem)
        for path, expression in _expressions(changed)
        if (path, expression) not in before and (problem := _problem_of(path, expression))
    ]
    if found := [*found, *_missing(app, changed)]:
        raise Invalid.fields({path: [problem] for path, problem in found})
    check_layout_code(app, changed.get("layout"))


def _expressions(definition: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    if "when" in definition:
        yield "when", definition["when"]
    yield from ((".".join(path), expression) for path, expression in expressions_in(definition))


def _problem_of(path: str, expression: str) -> str:
    text = expression.strip()
    if _HYPHENATED.fullmatch(text):
        return f"This would be a subtraction. Fixed text needs quotes of its own: '{text}'."
    names = [".".join(each) for each in paths_in(text) if each[0] not in EVENT_NAMES]
    if names:
        name = names[0]
        fixed = text if _LIKE_A_CODE.fullmatch(text) else name
        return (
            f"An event has no {name!r}. Write '{fixed}' for fixed text, data.{name} for a field "
            f"of its data, or extensions.{name} for a CloudEvent's extension."
        )
    if path in ("topic", "to") and not any(paths_in(text)):
        return _problem_of_constant(path, text)
    return ""


def _problem_of_constant(path: str, expression: str) -> str:
    [value] = evaluate(expression, [{}])
    if isinstance(value, RenderFailure):
        return value.reason
    try:
        parse(_Topics, {"topic": as_list(value) if path == "topic" else []})
    except Invalid:
        return "A topic's code has only letters, digits, dots, colons, dashes and underscores."
    return ""


def _missing(app: App, given: Mapping[str, Any]) -> Problems:
    """A draft counts, as it does in a workflow. A topic and a type are made on first use."""
    for name, rows in (("template", Template.objects), ("workflow", Workflow.objects)):
        if name in given and not rows.filter(app=app, code=given[name]).exists():
            yield name, f"This app has no {name} {given[name]!r}."
    for channel, code in given.get("account", {}).items():
        if not Account.objects.filter(app=app, code=code, channel=channel).exists():
            yield f"account.{channel}", f"This app has no {channel} account {code!r}."
    if "section" in given:
        try:
            app.check_section(given["section"])
        except InvalidSection as error:
            yield "section", error.message
