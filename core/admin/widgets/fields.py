"""The fields behind the picker, the values editor and the filter rows."""

import json
from collections.abc import Callable
from typing import Any

from django import forms
from django.forms.fields import InvalidJSONInput
from django.utils.translation import gettext_lazy as _

from core.admin.widgets import sources
from core.admin.widgets.elements import BoundElement, Element, app_id_of

MAX_PICKED = 1000

_UNREADABLE = _("This could not be read. Reload the page, and enter it again.")

# Each gets a filter, and raises `ValidationError` if it is unsound. Segments add theirs.
filter_checks: list[Callable[[dict[str, Any]], Any]] = []


class PickerField(forms.Field):
    """The code of one thing of the form's app, or a list of codes with `many`."""

    bound_field_class = BoundElement

    def __init__(self, kind: str, many: bool = False, free: bool = False, **options: Any) -> None:
        self.kind, self.many, self.free = kind, many, free
        attrs = {"kind": kind or None, "many": many, "free": free}
        options["widget"] = Element("notify-picker", attrs, many)
        super().__init__(**options)

    def to_python(self, value: Any) -> Any:
        values = list(dict.fromkeys(_as_texts(value)))
        for each in values:
            forms.CharField().run_validators(each)  # PostgreSQL takes no null character.
        return values if self.many else next(iter(values), "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return not self.disabled and _as_texts(initial) != _as_texts(data)

    def _clean_bound_field(self, bound: forms.BoundField) -> Any:
        """Django's only step of cleaning that knows the form, and so the app."""
        value = self.clean(bound.initial if self.disabled else bound.data)
        had = set(_as_texts(bound.initial))  # These may have gone since, which is no fault of hers.
        new = [each for each in _as_texts(value) if each not in had]
        if len(new) > MAX_PICKED:
            raise forms.ValidationError(_("Choose at most %(count)s.") % {"count": MAX_PICKED})
        if new and not self.free and (app_id := app_id_of(bound.form)):
            known = sources.labels(self.kind, app_id, new)
            if missing := [each for each in new if each not in known]:
                problem = _("This app has no “%(name)s”. Choose from the list.")
                raise forms.ValidationError([problem % {"name": each} for each in missing[:5]])
        return value


class ListField(PickerField):
    """Words of her own, each a chip."""

    def __init__(self, **options: Any) -> None:
        super().__init__("", many=True, free=True, **options)


def _as_texts(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each) for each in values if each not in (None, "")]


class _ObjectField(forms.JSONField):
    """An object, which its element posts as JSON."""

    bound_field_class = BoundElement
    default_error_messages = {"invalid": _UNREADABLE}

    def to_python(self, value: Any) -> Any:
        try:
            found = super().to_python(value)
        except RecursionError:
            raise forms.ValidationError(_UNREADABLE) from None
        if not isinstance(found, dict | None):
            raise forms.ValidationError(_UNREADABLE)
        return found or None

    def bound_data(self, data: Any, initial: Any) -> Any:
        try:
            return initial if self.disabled else self.to_python(data)
        except forms.ValidationError:
            return initial

    def prepare_value(self, value: Any) -> Any:
        if not value or isinstance(value, InvalidJSONInput):
            return ""
        return json.dumps(value, ensure_ascii=False, cls=self.encoder)

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return not self.disabled and (self.to_python(data) or None) != (initial or None)
        except forms.ValidationError:
            return True


class ValuesField(_ObjectField):
    """Rows of name and value. A value may be a list or a group, so any object fits."""

    def __init__(self, text_only: bool = False, **options: Any) -> None:
        options["widget"] = Element("notify-values", {"text-only": text_only})
        super().__init__(**options)

    def to_python(self, value: Any) -> Any:
        return super().to_python(value) or {}


class FilterField(_ObjectField):
    """Rows of field, comparison and value. With no rows, it gives None."""

    def __init__(self, count: bool = True, **options: Any) -> None:
        options["widget"] = Element("notify-filter", {"no-count": not count})
        super().__init__(**options)

    def validate(self, value: Any) -> None:
        super().validate(value)
        for check in filter_checks if value else ():
            check(value)
