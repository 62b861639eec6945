"""Short ways to declare the composer's fields. None is required, since a draft may lack any."""

import json
from datetime import datetime
from typing import Any

from django import forms
from unfold import widgets


def text(label: Any, help_text: Any = "", **attrs: Any) -> forms.CharField:
    widget = widgets.UnfoldAdminTextInputWidget(attrs)
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class _Paragraphs(forms.CharField):
    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


def paragraphs(label: Any, help_text: Any = "", **attrs: Any) -> forms.CharField:
    widget = widgets.UnfoldAdminTextareaWidget(attrs)
    return _Paragraphs(label=label, help_text=help_text, required=False, strip=False, widget=widget)


class Lines(forms.Field):
    """A list, with an item on each line."""

    def __init__(self, **options: Any) -> None:
        widget = widgets.UnfoldAdminTextareaWidget({"rows": 3})
        super().__init__(required=False, widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]


def choice(label: Any, choices: Any, help_text: Any = "", initial: Any = None) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label,
        choices=choices,
        help_text=help_text,
        initial=initial,
        required=False,
        widget=widgets.UnfoldAdminSelectWidget,
    )


def radios(label: Any, choices: Any, initial: Any = None) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, choices=choices, initial=initial, required=False, widget=forms.RadioSelect
    )


def switch(label: Any, help_text: Any = "", *, initial: bool = False) -> forms.BooleanField:
    widget = widgets.UnfoldBooleanSwitchWidget
    return forms.BooleanField(
        label=label, help_text=help_text, initial=initial, required=False, widget=widget
    )


def count(label: Any, help_text: Any = "", **options: Any) -> forms.IntegerField:
    widget = widgets.UnfoldAdminIntegerFieldWidget
    return forms.IntegerField(
        label=label, help_text=help_text, min_value=1, required=False, widget=widget, **options
    )


def number(label: Any, help_text: Any = "", **options: Any) -> forms.FloatField:
    widget = widgets.UnfoldAdminIntegerFieldWidget
    return forms.FloatField(
        label=label, help_text=help_text, required=False, widget=widget, **options
    )


class Moment(forms.DateTimeField):
    """Typed and shown in the user's time zone, whoever saved it."""

    def __init__(self, **options: Any) -> None:
        widget = widgets.UnfoldAdminTextInputWidget({"type": "datetime-local"})
        super().__init__(required=False, widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        try:
            moment = super().prepare_value(datetime.fromisoformat(value))
        except (TypeError, ValueError, OverflowError):
            return value
        return moment.isoformat(timespec="seconds" if moment.second else "minutes")


def values_of(form: forms.Form) -> dict[str, Any]:
    """A checked form's values as JSON, including those that were refused."""
    values = {}
    for field in form:
        value = form.cleaned_data.get(field.name, field.data)
        if field.name not in form.cleaned_data and isinstance(field.field, forms.JSONField):
            value = _decoded(value)
        values[field.name] = value.isoformat() if isinstance(value, datetime) else value
    return values


def _decoded(value: Any) -> Any:
    try:
        return json.loads(value)
    except (TypeError, ValueError, RecursionError):
        return None
