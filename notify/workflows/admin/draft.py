"""The steps that are being edited. The page holds them, and posts them with each change.

At most one step is open as a form. Its values join the others before anything else is done.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

from django.utils.translation import gettext as _
from pydantic import Field

from core.admin.wording import plain_problem
from core.errors import Invalid, TemplateNotFound
from core.models import App
from core.schemas import Input, parse
from core.validation.plain_data import read_json
from notify.templates.active import active_template
from notify.workflows.admin.conditions import names_for, renamed, steps_named_in
from notify.workflows.admin.step_form import StepForm
from notify.workflows.admin.step_kinds import FORMS
from notify.workflows.definitions.checks import step_problems
from notify.workflows.steps.numbers import step_label
from notify.workflows.steps.schema import MAX_STEPS, Step


class _Posted(Input):
    steps: Annotated[list[Step], Field(max_length=MAX_STEPS)]


def read_steps(text: str) -> list[Step]:
    return parse(_Posted, read_json(f'{{"steps": {text or "[]"}}}'.encode())).steps


def as_text(steps: Sequence[Step]) -> str:
    return json.dumps([step.stored() for step in steps], ensure_ascii=False)


class Draft:
    def __init__(self, app: App, steps: Sequence[Step] = ()) -> None:
        self.app, self.steps = app, list(steps)
        self.form: StepForm | None = None

    @classmethod
    def posted(cls, app: App, data: Mapping[str, Any]) -> Self:
        draft = cls(app, read_steps(data.get("steps", "")))
        if place := data.get("open"):
            draft.open(
                draft.index(place, is_gap=bool(data.get("adding"))), data.get("adding"), data
            )
        return draft

    def index(self, text: str, *, is_gap: bool = False) -> int:
        """Of a step, or of the gap before one or after the last."""
        if text not in map(str, range(len(self.steps) + is_gap)):
            raise Invalid(_("There is no such step. Reload the page."))
        return int(text)

    def open(self, index: int, new_kind: str | None = None, data: Any = None) -> None:
        """A new step joins the others only once its form is valid."""
        if new_kind and new_kind not in FORMS:
            raise Invalid(_("There is no such step. Reload the page."))
        if new_kind and len(self.steps) >= MAX_STEPS:
            raise Invalid(_("A workflow has at most %(count)d steps.") % {"count": MAX_STEPS})
        form = FORMS[new_kind or self.steps[index].kind_name]
        self.form = form(data, self.app.pk, self.steps, index, is_new=bool(new_kind))

    def close(self) -> bool:
        """Take over the open form's values. With False, it has errors and stays open."""
        if (form := self.form) is None:
            return True
        if not form.is_valid() or (step := form.step) is None:
            return False
        if step.stored() != form.original:
            self._name_steps_for(step, form.index)
            self.steps[form.index : form.index + (not form.is_new)] = [step]
            self._follow_rename(form.original.get("name"), form.index)
        self.form = None
        return True

    def _name_steps_for(self, step: Step, index: int) -> None:
        asked = steps_named_in(step.condition or "")
        for at, name in enumerate(names_for(self.steps)[:index]):
            if name in asked:
                self.steps[at] = self.steps[at].model_copy(update={"name": name})

    def _follow_rename(self, old: str | None, index: int) -> None:
        step = self.steps[index]
        if old is None or old == step.name or old not in self.names_asked_about():
            return
        if step.name is None:
            self.steps[index] = step.model_copy(update={"name": old})
            return
        for at, other in enumerate(self.steps):
            stored = other.stored()
            for path, expression in other.expressions.items():
                kind, _dot, field = path.rpartition(".")
                (stored[kind] if kind else stored)[field] = renamed(expression, old, step.name)
            self.steps[at] = parse(Step, stored)

    def names_asked_about(self) -> set[str]:
        expressions = (text for step in self.steps for text in step.expressions.values())
        return {name for text in expressions for name in steps_named_in(text)}

    def problems(self, variables: Sequence[str]) -> dict[int, list[str]]:
        """What keeps it from being saved, by the step's index."""
        found: dict[int, list[str]] = {}
        for index, path, problem in step_problems(self.app, self.steps, variables):
            words = self._in_plain_words(index, path, problem)
            if words not in found.setdefault(index, []):
                found[index].append(words)
        return found

    def _in_plain_words(self, index: int, path: str, problem: str) -> str:
        earlier = {step.name for step in self.steps[:index]}
        expression = self.steps[index].expressions.get(path, "")
        if missing := sorted(steps_named_in(expression) - earlier):
            words = _("It asks about the step “%(name)s”, which does not come before it.")
            return words % {"name": missing[0]}
        digest = self.steps[index].digest
        if path == "digest.preference" and digest and digest.preference is True:
            return _("Pick a type for people's choice: no template after this step has one.")
        return plain_problem(problem)

    def numbered_problems(self, variables: Sequence[str]) -> list[str]:
        return [
            f"{step_label(index, self.steps[index].name)}: {problem}"
            for index, problems in sorted(self.problems(variables).items())
            for problem in problems
        ]

    def warnings(self) -> Iterator[tuple[int, str]]:
        """What can be saved, but is hardly meant."""
        just_sent: set[str | None] = set()
        for index, step in enumerate(self.steps):
            condition = step.condition or ""
            takes_time = ".read" in condition or ".delivered" in condition
            if takes_time and just_sent & steps_named_in(condition):
                yield index, _("This is asked right after the send. Put a wait before this step.")
            if step.send:
                just_sent.add(step.name)
                try:
                    active_template(self.app, step.send.template)
                except TemplateNotFound:
                    yield index, _("Its template is not published, so it cannot be sent yet.")
            elif not step.throttle:
                just_sent.clear()
