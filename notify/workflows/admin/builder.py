"""The builder's commands. Each takes the posted draft, and answers with the builder drawn anew."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from core.errors import Invalid
from notify.templates.models import Template
from notify.workflows.admin.diagram import Box, boxes_of, boxes_with_counts
from notify.workflows.admin.draft import Draft, as_text, read_steps
from notify.workflows.admin.recipes import RECIPES, add_templates
from notify.workflows.admin.step_kinds import FORMS
from notify.workflows.admin.trial_panel import Report, TrialForm, report_of
from notify.workflows.engine.trial import send_to_person, try_steps
from notify.workflows.models import Workflow
from notify.workflows.selectors import present_versions
from notify.workflows.steps.numbers import step_label
from notify.workflows.steps.schema import KINDS, MAX_STEPS

_FIRST_FIELD = ".flow-form :is(input:not([type=hidden]), select)"
_FIRST_ERROR = (
    ":is(.flow-form, .flow-trial) .has-error :is(input:not([type=hidden]), select, textarea)"
)


@dataclass
class Builder:
    draft: Draft
    workflow: Workflow | None = None
    variables: Sequence[str] = ()
    posted: Mapping[str, Any] = field(default_factory=dict)

    focus: str = ""  # A CSS selector.
    notice: str = ""  # What the command did.
    name: str = ""  # For a workflow that has none yet.
    before_removal: str = ""
    trial: TrialForm | None = None
    report: Report | None = None

    def obey(self, command: str) -> None:
        """Such as `up:2`, or `add:0:send`. An index is of the steps as they were drawn."""
        verb, _colon, rest = command.partition(":")
        place, _colon, kind = rest.partition(":")
        draft, form = self.draft, self.draft.form
        index = 0
        if verb in ("add", "edit", "up", "down", "remove"):
            index = draft.index(place, is_gap=verb == "add")
        if verb == "redraw":
            return
        if form and (verb == "discard" or (verb == "remove" and self._is_open(index))):
            draft.form = None
        elif not draft.close():
            self.focus, self.notice = _FIRST_ERROR, _("Finish the open step first, or cancel it.")
            return
        elif form and form.is_new and index >= form.index:  # It has just been put in before.
            index += 1

        match verb:
            case "add" | "edit":
                draft.open(index, kind or None)
                self.focus = _FIRST_FIELD
            case "done" | "discard":
                at = form.index if form else 0
                is_gone = verb == "discard" and form and form.is_new
                self.focus = f"#flow-add-{at}, #flow-start" if is_gone else f"#flow-edit-{at}"
            case "up" | "down":
                self._move(index, verb)
            case "remove":
                self.before_removal = as_text(draft.steps)
                self.notice = _("%(step)s was removed.") % {"step": step_label(index)}
                self.focus = "#flow-undo"
                del draft.steps[index]
            case "undo":
                draft.steps = read_steps(self.posted.get("before_removal", ""))
                self.focus, self.notice = "#flow-edit-0", _("The step is back.")
            case "recipe" if place in RECIPES and not draft.steps:
                self._follow_recipe(place)
            case "test" | "send" if draft.steps:
                self._test(really_send=verb == "send")
            case _:
                raise Invalid(_("There is no such step. Reload the page."))

    def _is_open(self, index: int) -> bool:
        form = self.draft.form
        return form is not None and not form.is_new and form.index == index

    def _move(self, index: int, way: str) -> None:
        steps = self.draft.steps
        to = min(max(index + (1 if way == "down" else -1), 0), len(steps) - 1)
        steps.insert(to, steps.pop(index))
        is_at_end = to == (len(steps) - 1 if way == "down" else 0)
        self.focus = f"#flow-{'edit' if is_at_end else way}-{to}"
        self.notice = _("Step %(old)d is now step %(new)d.") % {"old": index + 1, "new": to + 1}

    def _follow_recipe(self, key: str) -> None:
        recipe = RECIPES[key]
        self.draft.steps, self.name, self.focus = recipe.steps, str(recipe.title), "#flow-edit-0"
        if added := add_templates(self.draft.app, recipe):
            words = _("Added to your templates: %(codes)s. Edit the text, or pick your own.")
            self.notice = words % {"codes": ", ".join(added)}

    def _test(self, *, really_send: bool) -> None:
        draft = self.draft
        self.trial = TrialForm(draft, self.posted)
        if draft.problems(self.variables):
            self.focus, self.notice = ".flow-problem", _("Mend the marked steps first.")
            return
        if not self.trial.is_valid() or (case := self.trial.case) is None:
            self.focus = _FIRST_ERROR
            return
        outcomes = try_steps(draft.app, draft.steps, case)
        self.report, self.focus = report_of(draft, case, outcomes), "#flow-report"
        if really_send and self.posted.get("seal") != self.report.seal:
            self.notice = _(
                "Something has changed since the test, so nothing was sent. Look again."
            )
        elif really_send and self.report.would_send:
            self.report.note_sent(send_to_person(draft.app, outcomes))

    def is_saved(self) -> bool:
        saved = self.workflow.steps if self.workflow else []
        return bool([step.stored() for step in self.draft.steps] == saved)

    def html(self) -> str:
        draft, form = self.draft, self.draft.form
        return render_to_string(
            "admin/workflows/builder.html",
            {
                "builder": self,
                "steps": as_text(draft.steps),
                "boxes": self._boxes(),
                "form": form,
                "new_at": form.index if form and form.is_new else None,
                "open_at": form.index if form and not form.is_new else None,
                "kinds": [
                    (name, KINDS[name].icon, f.title, f.purpose) for name, f in FORMS.items()
                ],
                "has_room": len(draft.steps) < MAX_STEPS,
                "recipes": RECIPES if not (draft.steps or form) else None,
                "trial": draft.steps and (self.trial or TrialForm.carried_over(draft, self.posted)),
                "report": self.report,
            },
        )

    def _boxes(self) -> list[Box]:
        draft = self.draft
        boxes = boxes_of(draft.steps)
        if self.workflow and self.is_saved():
            version = self.workflow.versions.get(number=self.workflow.version)
            boxes = boxes_with_counts(version.steps, present_versions([version])[0].counts)
        for index, problems in draft.problems(self.variables).items():
            boxes[index].problems = problems
        for index, warning in draft.warnings():
            boxes[index].warnings.append(warning)
        codes = {step.send.template for step in draft.steps if step.send}
        ids = dict(Template.objects.filter(app=draft.app, code__in=codes).values_list("code", "pk"))
        for box in boxes:
            if pk := box.step.send and ids.get(box.step.send.template):
                box.template_url = reverse("admin:templates_template_change", args=[pk])
        return boxes
