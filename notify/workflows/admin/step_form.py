"""What the forms of all kinds of step share: the condition, the name, and an edit's merging."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from django import forms
from django.utils.translation import gettext_lazy as _

from core.admin.widgets import PickerField
from core.admin.wording import plain_problem
from core.errors import Invalid
from core.rendering.expressions import MAX_EXPRESSION_CHARACTERS
from core.schemas import parse
from notify.workflows.admin import conditions
from notify.workflows.admin.conditions import COMPARISONS, WITH_VALUE, Comparison
from notify.workflows.admin.fields import EXPRESSION, ValueField
from notify.workflows.steps.schema import MAX_NAME_LENGTH, NAME_PATTERN, Step

Values = dict[str, Any]

COMPARE = "compare"


class Row(NamedTuple):
    field: forms.BoundField
    shown_when: str  # As a query string: `way=at&way=until`.


class PanelForm(forms.Form):
    """A form inside the builder."""

    use_required_attribute = False

    def style(self) -> None:
        for field in self.fields.values():
            widget: Any = field.widget
            for part in getattr(widget, "widgets", [widget]):
                is_box = getattr(part, "input_type", "") in ("checkbox", "radio")
                is_native = type(part).__module__.startswith("django.")
                if is_native and not is_box and not isinstance(field, PickerField):
                    part.attrs["class"] = "w-input"


class StepForm(PanelForm):
    """A subclass turns one kind's settings into its fields' values, and back."""

    kind_name: ClassVar[str]
    title: ClassVar[Any]
    purpose: ClassVar[Any]
    defaults: ClassVar[Values] = {}  # The settings of a new step.
    needed: ClassVar[tuple[str, ...]] = ()  # Required while they are shown.
    advanced: ClassVar[tuple[str, ...]] = ()
    # A field is shown while another, itself shown, has one of these values.
    shown_when: ClassVar[Mapping[str, tuple[Any, ...]]] = {}

    prefix = "step"

    when = forms.ChoiceField(label=_("Take this step"), required=False)
    subject = ValueField(label=_("Value to compare"), required=False)
    sign = forms.ChoiceField(label=_("Comparison"), choices=COMPARISONS, required=False)
    value = forms.CharField(label=_("Compared with"), max_length=255, required=False)
    expression = forms.CharField(
        label=_("Expression"),
        help_text=_("Such as: data.total > 100 and not steps.inbox.read"),
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
        max_length=MAX_EXPRESSION_CHARACTERS,
        required=False,
    )
    name = forms.RegexField(
        NAME_PATTERN,
        label=_("Name of the step"),
        help_text=_("Conditions use it. It is filled in when one needs it."),
        error_messages={"invalid": _("Use Latin letters, digits, - and _. Start with a letter.")},
        max_length=MAX_NAME_LENGTH,
        strip=True,
        required=False,
    )
    _CONDITION = ("when", "subject", "sign", "value", "expression")
    _SHOWN_WHEN: ClassVar[Mapping[str, tuple[Any, ...]]] = {
        "subject": ("when", COMPARE),
        "sign": ("when", COMPARE),
        "value": ("sign", *WITH_VALUE),
        "expression": ("when", EXPRESSION),
    }

    def __init__(
        self, data: Any, app_id: int, steps: Sequence[Step], index: int, *, is_new: bool
    ) -> None:
        self.app_id, self.index, self.is_new = app_id, index, is_new
        self.original = {} if is_new else steps[index].stored()
        self.step: Step | None = None  # Once it is valid.
        self._other_names = {step.name for step in steps} - {self.original.get("name")}
        self._rules = {**self._SHOWN_WHEN, **self.shown_when}
        groups = list(conditions.choices_at(steps, index))
        common = {expression for _group, choices in groups for expression in choices}
        settings = _on_one_line(self.original.get(self.kind_name, self.defaults))
        initial = self.values_from(settings) | _condition_values(self.original.get("if"), common)
        super().__init__(data, initial=initial | {"name": self.original.get("name")})
        when: Any = self.fields["when"]
        words = _("if %(condition)s")
        when.choices = [
            ("", _("always")),
            *(
                (group, [(key, words % {"condition": text}) for key, text in choices.items()])
                for group, choices in groups
            ),
            (_("Other"), [(COMPARE, _("if a value is…")), (EXPRESSION, _("if an expression…"))]),
        ]
        self.style()

    def values_from(self, settings: Values) -> Values:
        return settings

    def settings_from(self, values: Values) -> Values:
        """`values` has None for each field that is not shown."""
        return {name: values[name] for name in self._own_fields}

    @property
    def _own_fields(self) -> list[str]:
        return [name for name in self.fields if name not in (*self._CONDITION, "name")]

    def main_rows(self) -> Iterator[Row]:
        own = [name for name in self._own_fields if name not in self.advanced]
        return self._rows([*own, *self._CONDITION])

    def advanced_rows(self) -> Iterator[Row]:
        return self._rows([*self.advanced, "name"])

    def shows_advanced(self) -> bool:
        is_used = any(self.initial.get(name) for name in self.advanced)
        return is_used or any(name in self.errors for name in (*self.advanced, "name"))

    def _rows(self, names: Sequence[str]) -> Iterator[Row]:
        for name in names:
            other, *values = self._rules.get(name, ("",))
            pairs = (f"{self.add_prefix(other)}={value}" for value in values)
            yield Row(self[name], "&".join(pairs))

    def _is_shown(self, name: str, values: Values) -> bool:
        if name not in self._rules:
            return True
        other, *wanted = self._rules[name]
        return values.get(other) in wanted and self._is_shown(other, values)

    def clean(self) -> Values:
        values = self.cleaned_data
        for name in self.fields:
            is_needed = name in (*self.needed, *self._SHOWN_WHEN) and name not in self.errors
            if not self._is_shown(name, values):
                self.errors.pop(name, None)
            elif is_needed and values.get(name) in (None, ""):
                self.add_error(name, self.fields[name].error_messages["required"])
        if values.get("name") and values["name"] in self._other_names:
            self.add_error("name", _("Another step has this name."))
        is_ordered = self._is_shown("value", values) and values["sign"] in ("<", ">")
        if is_ordered and not conditions.NUMBER.fullmatch(values.get("value", "0")):
            self.add_error("value", _("Enter a number."))
        if not self.errors:
            self.check(values)
        if not self.errors:
            self._make_step(values)
        return values

    def check(self, values: Values) -> None:
        """The rules that span fields."""

    def _make_step(self, values: Values) -> None:
        edited = self._stored_from(values)
        merged = edited
        if not self.is_new:
            merged = _merged(self.original, self._stored_from(dict(self.initial)), edited)
        try:
            self.step = parse(Step, merged)
        except Invalid:  # A setting that was kept may not go with one that has changed.
            try:
                self.step = parse(Step, edited)
            except Invalid as error:
                for path, problems in error.details.items():
                    name = path.rpartition(".")[2]
                    self.add_error(
                        name if name in self.fields else None, plain_problem(problems[0])
                    )

    def _stored_from(self, given: Values) -> Values:
        values: Values = {
            name: given.get(name) if self._is_shown(name, given) else None for name in self.fields
        }
        condition = values["when"]
        if condition == COMPARE:
            compared = Comparison(values["subject"], values["sign"], values["value"] or "")
            condition = compared.expression
        elif condition == EXPRESSION:
            condition = values["expression"].replace("\r\n", "\n").strip()
        settings = self.settings_from(values)
        return _without_blanks({"name": values["name"], "if": condition, self.kind_name: settings})


def _condition_values(expression: str | None, common: set[str]) -> Values:
    if not expression or expression in common:
        return {"when": expression or ""}
    if found := conditions.as_comparison(expression):
        return {"when": COMPARE, "expression": expression, **found._asdict()}
    return {"when": EXPRESSION, "expression": expression}


def _on_one_line(value: Any) -> Any:
    """As a text box would give it back."""
    if isinstance(value, dict):
        return {name: _on_one_line(each) for name, each in value.items()}
    return " ".join(value.splitlines()).strip() if isinstance(value, str) else value


def _without_blanks(values: Values) -> Values:
    return {
        name: _without_blanks(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if value is not False and value not in (None, "", [])
    }


def _merged(original: Values, shown: Values, edited: Values) -> Values:
    """What she has not changed stays as it was written, down to a list's order or a `false`."""
    merged: Values = {}
    for name in original | edited:
        old, before, after = original.get(name), shown.get(name), edited.get(name)
        if all(isinstance(each, dict) for each in (old, before, after)):
            merged[name] = _merged(original[name], shown[name], edited[name])
        else:
            merged[name] = old if before == after else after
    return merged
