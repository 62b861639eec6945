"""A workflow step as it is given and stored: a name, a condition and the settings of one kind."""

from collections.abc import Callable
from typing import Annotated, Any, Self, get_args

from pydantic import Field, ValidationError, WrapValidator, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from core.schemas import Input, invalid
from notify.workflows.steps.base import Expression, StepKind
from notify.workflows.steps.digests import Digest
from notify.workflows.steps.event_wait import EventWait
from notify.workflows.steps.numbers import step_label
from notify.workflows.steps.send import Send
from notify.workflows.steps.throttle import Throttle
from notify.workflows.steps.waits import Delay

MAX_STEPS = 50
MAX_NAME_LENGTH = 100
NAME_PATTERN = r"^[A-Za-z_][A-Za-z0-9_-]*$"


class Step(Input):
    name: str | None = Field(None, max_length=MAX_NAME_LENGTH, pattern=NAME_PATTERN)
    condition: Expression | None = Field(None, alias="if")
    send: Send | None = None
    delay: Delay | None = None
    # A batch takes these kinds' locks in this order.
    wait: EventWait | None = None
    throttle: Throttle | None = None
    digest: Digest | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            *others, last = KINDS
            raise ValueError(f"A step has one of {', '.join(others)} and {last}.")
        return self

    @property
    def kind_name(self) -> str:
        return next(name for name in KINDS if getattr(self, name))

    @property
    def kind(self) -> StepKind:
        kind: StepKind = getattr(self, self.kind_name)
        return kind

    @property
    def expressions(self) -> dict[str, str]:
        """Its expressions, by their paths in the step."""
        found = {"if": self.condition}
        for name in self.kind.expression_fields:
            found[f"{self.kind_name}.{name}"] = getattr(self.kind, name)
        return {path: text for path, text in found.items() if text}

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True, by_alias=True)


KINDS: dict[str, type[StepKind]] = {
    name: get_args(field.annotation)[0]
    for name, field in Step.model_fields.items()
    if name not in ("name", "condition")
}


def _with_numbers(given: Any, validate: Callable[[Any], list[Step]]) -> list[Step]:
    """A path counts from 0, so each problem also names its step as the diagram does."""
    try:
        return validate(given)
    except ValidationError as error:
        problems = invalid(error).details
        if not all(path.partition(".")[0].isdecimal() for path in problems):
            raise
        numbered: list[InitErrorDetails] = [
            {"type": PydanticCustomError("step", "{text}", words), "loc": (path,), "input": None}
            for path, texts in problems.items()
            for text in texts
            for words in [{"text": f"{step_label(int(path.partition('.')[0]))}: {text}"}]
        ]
        raise ValidationError.from_exception_data(error.title, numbered) from None


Steps = Annotated[
    list[Step], Field(min_length=1, max_length=MAX_STEPS), WrapValidator(_with_numbers)
]
