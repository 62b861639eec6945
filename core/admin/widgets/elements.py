"""Renders a field as one of the custom elements in `core/static/core/`."""

from contextlib import suppress
from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.forms.widgets import Script
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString


def module(path: str) -> Any:
    """An ES module, for a `Media.js` list."""
    return Script(path, type="module")


MEDIA = forms.Media(css={"all": ["core/widgets.css"]}, js=[module("core/widgets.js")])


def app_id_of(form: Any) -> int | None:
    """The app that a form is about: its own `app_id`, its row's, or the one that was chosen."""
    for holder in (form, getattr(form, "instance", None)):
        if app_id := getattr(holder, "app_id", None):
            return int(app_id)
    if "app" in form.fields:
        with suppress(forms.ValidationError):  # The field allows only the operator's apps.
            chosen = form.fields["app"].clean(form["app"].value())
            return int(getattr(chosen, "pk", chosen)) if chosen else None
    return None


class Element(forms.Widget):
    """The value is in hidden inputs, so a form sent before its scripts ran loses nothing."""

    def __init__(self, tag: str, attrs: dict[str, Any] | None = None, many: bool = False) -> None:
        super().__init__(attrs)
        self.tag, self.many = tag, many

    @property
    def media(self) -> forms.Media:
        return MEDIA

    def use_required_attribute(self, initial: Any) -> bool:
        return False

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return data.getlist(name) if self.many and hasattr(data, "getlist") else data.get(name)

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return not self.many and name not in data  # An emptied list posts nothing.

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        attrs = self.build_attrs(self.attrs, attrs) | {"name": name}
        for ours, theirs in _FOR_THE_INPUT.items():
            attrs[ours] = attrs.pop(theirs, None)
        values = value if isinstance(value, list | tuple) else [value] if value else []
        inputs = format_html_join(
            "", '<input type="hidden" name="{}" value="{}">', ((name, each) for each in values)
        )
        return format_html("<{0}{1}>{2}</{0}>", self.tag, flatatt(attrs), inputs)


_FOR_THE_INPUT = {"input-id": "id", "invalid": "aria-invalid", "described-by": "aria-describedby"}


class BoundElement(forms.BoundField):
    def build_widget_attrs(self, attrs: Any, widget: Any = None) -> Any:
        attrs = {**super().build_widget_attrs(attrs, widget), "label": self.label}
        chooser = self.form.fields.get("app")
        if chooser is None or chooser.disabled:  # Else the element follows that field.
            attrs["app"] = app_id_of(self.form)
        return attrs
