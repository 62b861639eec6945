"""A workflow's steps as the boxes of a diagram."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from notify.workflows.admin.conditions import condition_in_words
from notify.workflows.models import StepEvent
from notify.workflows.schemas import RunOut, StepCounts
from notify.workflows.steps.schema import Step


@dataclass
class Box:
    index: int
    step: Step
    title: str
    note: str
    condition: str  # In words, if it is a common one.
    counts: list[tuple[str, Any, int]] = field(default_factory=list)  # A class, label and number.
    state: str = ""  # On a run's page: whether that run has taken this step.
    # In the builder.
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    template_url: str = ""

    @property
    def number(self) -> int:
        return self.index + 1


def boxes_of(steps: Sequence[Step]) -> list[Box]:
    return [
        Box(index, step, *step.kind.describe(), condition_in_words(steps, index))
        for index, step in enumerate(steps)
    ]


def boxes_with_counts(
    steps: Sequence[Mapping[str, Any]], counts: Sequence[StepCounts]
) -> list[Box]:
    labels = {"waiting": _("here now"), **dict(StepEvent.choices)}
    boxes = boxes_of(list(map(Step.model_validate, steps)))
    for box, own in zip(boxes, counts, strict=True):
        box.counts = [(name, labels[name], n) for name, n in own if n and name in labels]
    return boxes


def boxes_of_run(steps: Sequence[Mapping[str, Any]], run: RunOut) -> list[Box]:
    skipped = {item.step for item in run.history if item.event == StepEvent.SKIPPED}
    boxes = boxes_of(list(map(Step.model_validate, steps)))
    for box in boxes:
        if box.index == run.step:
            box.state = "failed" if run.error else "stopped" if run.ended_at else "current"
        else:
            is_ahead = run.step is not None and box.index > run.step
            box.state = "untaken" if is_ahead or box.index in skipped else "done"
    return boxes
