"""Finds the names in a workflow's expressions that stand for nothing, from their tokens.

Such a name is undefined, so a condition on it would be false in every run, in silence.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from django.db.models import F
from django.db.models.functions import Coalesce

from core.models import App
from core.models.rows import RecipientRow, TenantRow
from core.rendering import check_expression
from core.rendering.engine.syntax import Tag, is_path, scan, tokenize
from core.rendering.sources import sources_in
from core.rendering.values import profile_of
from core.rendering.variables import reads_of
from notify.templates.models import TemplateVersion
from notify.workflows.steps.base import DIGEST_VARIABLES
from notify.workflows.steps.schema import Step

Path = tuple[str, ...]

_KEYWORDS = {"and", "or", "not", "in", "is", "if", "else"}
_KEYWORDS |= {"true", "false", "none", "True", "False", "None"}
_FIELDS = {"recipient": list(profile_of(RecipientRow())), "tenant": list(TenantRow("").variable)}
_ALWAYS = {"data", "steps", *_FIELDS}
# A template may read these though its data does not have them.
_NOT_DATA = {"brand", "sender", "unsubscribe_url", "view_url", "loop", *DIGEST_VARIABLES}


def unknown_names(
    app: App, steps: Sequence[Step], variables: Collection[str]
) -> Iterator[tuple[int, str, str]]:
    """Each problem, after the index of its step and the path of its expression there."""
    known = _ALWAYS | _roots(variables) | _of_templates(app, steps)
    earlier: dict[str, Sequence[str]] = {}
    for index, step in enumerate(steps):
        for field, expression in step.expressions.items():
            problems = (
                _problem(path, earlier, known if field == "if" else None)
                for path in paths_in(expression)
            )
            yield from ((index, field, each) for each in dict.fromkeys(problems) if each)
        if step.send and step.send.to and step.send.to.address_from:
            for problem in _address_problems(step.send.to.address_from):
                yield index, "send.to.address_from", problem
        if step.name:
            earlier[step.name] = step.kind.facts
        if step.digest:
            known |= set(DIGEST_VARIABLES)


def _problem(path: Path, earlier: Mapping[str, Sequence[str]], known: set[str] | None) -> str:
    """Without `known`, any bare name will do: a value that is missing fails its run aloud."""
    name, *below = path
    if name == "steps" and below:
        if below[0] not in earlier:
            return f"No earlier step is named {below[0]!r}."
        if below[1:] and below[1] not in (facts := earlier[below[0]]):
            return f"The step {below[0]!r} has no {below[1]!r}, only {', '.join(facts)}."
    elif name in _FIELDS and below and below[0] not in _FIELDS[name]:
        return f"A {name} has no {below[0]!r}, only {', '.join(_FIELDS[name])}."
    elif known is not None and name not in known:
        if name in DIGEST_VARIABLES:
            return f"{name!r} is known only after a digest."
        if name in earlier:
            return f"{name!r} is a step. Write steps.{'.'.join(path)}."
        return (
            f"Nothing is named {name!r}: no template of the workflow has it. For a field of the "
            f"data, write data.{name}, or list it in the workflow's `variables`."
        )
    return ""


def _address_problems(expression: str) -> Iterator[str]:
    try:
        check_expression(expression)
    except ValueError as error:
        yield str(error)
        return
    for path in dict.fromkeys(paths_in(expression)):
        if path[0] in ("recipient", "steps"):
            yield f"A destination is the same for all recipients, so it cannot use {path[0]!r}."
        elif problem := _problem(path, {}, None):
            yield problem


def paths_in(expression: str) -> Iterator[Path]:
    """The variables that it reads. `a.b["c"].d` is one path, and a method's name is no part."""
    words = ["", "", *(token for token in tokenize(expression) if not token.isspace()), "", "", ""]
    for at, word in enumerate(words):
        if not is_path(word) or word in _KEYWORDS:
            continue
        is_filter_or_test = words[at - 1] in ("|", "is", ".") or words[at - 2 : at] == ["is", "not"]
        if is_filter_or_test or words[at + 1] == "=":
            continue
        path, end = word.split("."), at + 1
        while True:
            if words[end] == "[" and words[end + 1][:1] in ("'", '"') and words[end + 2] == "]":
                path, end = [*path, words[end + 1][1:-1]], end + 3
            elif words[end].startswith(".") and is_path(words[end][1:]):
                path, end = [*path, *words[end][1:].split(".")], end + 1
            else:
                break
        if path := path[:-1] if words[end] == "(" else path:
            yield tuple(path)


def _of_templates(app: App, steps: Sequence[Step]) -> set[str]:
    """What they declare or read, in the version in use, or else the newest."""
    versions = TemplateVersion.objects.filter(
        template__app=app,
        template__code__in={step.send.template for step in steps if step.send},
        version=Coalesce(F("template__active_version"), F("template__version")),
    )
    names: set[str] = set()
    for version in versions:
        sources = [source for _, source in sources_in(version.compiled or version.locales)]
        names |= _roots(version.variables) - set(DIGEST_VARIABLES)
        names |= reads_of(sources).keys() - _NOT_DATA - set(_loop_variables(sources))
    return names


def _loop_variables(sources: Iterable[str]) -> Iterator[str]:
    for tag in (piece for source in sources for piece in scan(source)):
        if isinstance(tag, Tag) and tag.statement == "for":
            yield from takewhile(lambda word: word != "in", tag.words[1:])


def _roots(variables: Iterable[str]) -> set[str]:
    return {name.partition(".")[0] for name in variables}
