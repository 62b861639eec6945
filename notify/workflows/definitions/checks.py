"""Checks a workflow's steps on save, for mistakes that would make every run fail."""

from collections.abc import Collection, Iterator, Sequence

from core.errors import Invalid
from core.models import App
from core.rendering import check_expression
from notify.workflows.definitions.names import unknown_names
from notify.workflows.steps.numbers import step_label
from notify.workflows.steps.schema import Step

_NO_TYPE = (
    "The next step that sends has no active template with a type, so nobody would be offered the "
    "choice. Give the type's code in place of `true`."
)


def check_steps(app: App, steps: Sequence[Step], variables: Collection[str]) -> None:
    problems: dict[str, list[str]] = {}
    for index, path, problem in step_problems(app, steps, variables):
        where = step_label(index, steps[index].name)
        problems.setdefault(f"steps.{index}.{path}", []).append(f"{where}: {problem}")
    if problems:
        raise Invalid.fields(problems)


def step_problems(
    app: App, steps: Sequence[Step], variables: Collection[str]
) -> list[tuple[int, str, str]]:
    """Each problem, after the index of its step and the path of its field there."""
    found = []
    for index, step in enumerate(steps):
        earlier = {each.name for each in steps[:index] if each.name}
        found += [(index, *problem) for problem in _problems(app, step, earlier)]
        templates = [each.send.template for each in steps[index:] if each.send]
        if step.digest and step.digest.preference and not step.digest.offered_type(app, templates):
            found.append((index, "digest.preference", _NO_TYPE))
    return [*found, *unknown_names(app, steps, variables)]


def _problems(app: App, step: Step, earlier: set[str]) -> Iterator[tuple[str, str]]:
    if step.name in earlier:
        yield "name", "Another step has this name."
    for field, problem in step.kind.problems(app):
        yield f"{step.kind_name}.{field}", problem
    for path, expression in step.expressions.items():
        try:
            check_expression(expression)
        except ValueError as error:
            yield path, str(error)
