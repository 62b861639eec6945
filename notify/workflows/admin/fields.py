"""Form fields of two parts: a length of time, and a value that a run reads."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core.rendering.expressions import MAX_EXPRESSION_CHARACTERS
from notify.workflows.steps.waits import MAX_WAIT_SECONDS, duration

UNITS = {1: _("seconds"), 60: _("minutes"), 3600: _("hours"), 86400: _("days")}

EXPRESSION = "expression"
# Those that a name follows.
GROUPS = {
    "data": _("a field of the data"),
    "recipient.attributes": _("an attribute of the person"),
    "tenant.attributes": _("an attribute of the tenant"),
}
SINGLES = {
    "recipient.id": _("the person's id"),
    "recipient.locale": _("the person's language"),
    "recipient.country": _("the person's country"),
    "tenant.id": _("the tenant's id"),
}
OF_A_RUN = GROUPS | SINGLES

_WORD = r"[A-Za-z_][A-Za-z0-9_]*"
_PART = re.compile(rf'\.({_WORD})|\["([^"\\.]+)"]')


class DurationField(forms.MultiValueField):
    """A number and a unit, as seconds."""

    def __init__(self, *, least: int = 0, **options: Any) -> None:
        self.least = least
        parts = [forms.IntegerField(), forms.TypedChoiceField(choices=UNITS, coerce=int)]
        super().__init__(parts, widget=_DurationWidget(options["label"]), **options)

    def compress(self, parts: Sequence[Any]) -> int | None:
        if not parts or None in parts or "" in parts:
            return None
        seconds = int(parts[0] * parts[1])
        if not self.least <= seconds <= MAX_WAIT_SECONDS:
            limits = {"least": duration(self.least), "most": duration(MAX_WAIT_SECONDS)}
            raise forms.ValidationError(_("Choose from %(least)s to %(most)s.") % limits)
        return seconds


class _DurationWidget(forms.MultiWidget):
    def __init__(self, label: Any) -> None:
        number = forms.NumberInput({"aria-label": label, "min": 0})
        super().__init__([number, forms.Select({"aria-label": _("Unit")}, UNITS.items())])

    def decompress(self, seconds: int | None) -> list[Any]:
        unit = max(each for each in UNITS if seconds % each == 0) if seconds else 60
        return [None if seconds is None else seconds // unit, unit]


class ValueField(forms.MultiValueField):
    """Where a value comes from and its name there, as an expression. Any expression fits in it."""

    def __init__(
        self, sources: Mapping[str, Any] = OF_A_RUN, *, blank: Any = None, **options: Any
    ) -> None:
        choices = [*([("", blank)] if blank else []), *sources.items()]
        choices.append((EXPRESSION, _("an expression")))
        parts = [
            forms.ChoiceField(choices=choices),
            forms.CharField(max_length=MAX_EXPRESSION_CHARACTERS),
        ]
        super().__init__(parts, widget=_ValueWidget(options["label"], choices), **options)

    def compress(self, parts: Sequence[str]) -> str:
        source, name = parts or ("", "")
        if source not in (*GROUPS, EXPRESSION):
            return source
        if not name:
            raise forms.ValidationError(_("Give its name."))
        if source == EXPRESSION:
            return name
        return source + "".join(map(member, name.removeprefix(f"{source}.").split(".")))


class _ValueWidget(forms.MultiWidget):
    def __init__(self, label: Any, choices: Sequence[tuple[str, Any]]) -> None:
        self.sources = [source for source, _label in choices]
        named = " ".join([*GROUPS, EXPRESSION])
        select = forms.Select({"aria-label": label, "data-named": named}, choices)
        super().__init__([select, forms.TextInput({"aria-label": _("Its name")})])

    def decompress(self, expression: str | None) -> list[str]:
        if not expression:
            return [self.sources[0], ""]
        source, name = split_value(expression)
        return [source, name] if source in self.sources else [EXPRESSION, expression]


def member(name: str) -> str:
    """How an expression asks for it: `.plan`, or `["first name"]`."""
    return f".{name}" if re.fullmatch(_WORD, name) else f"[{json.dumps(name, ensure_ascii=False)}]"


def split_value(expression: str) -> tuple[str, str]:
    """One of `GROUPS` and a name in it. Any other expression comes back whole, with no name."""
    for group in GROUPS:
        rest = expression.removeprefix(group)
        names = [word or quoted for word, quoted in _PART.findall(rest)]
        if names and expression == group + "".join(map(member, names)):
            name = ".".join(names)
            if name == name.strip() and not name.startswith(f"{group}."):
                return group, name
    return expression, ""
