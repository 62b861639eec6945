"""The admin's forms for a recipient.

Each field posts the value that the page showed beside the one that it holds now. Only the
difference is saved, so a page that has been open for a while undoes nothing that happened since.
"""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from core.admin.forms import check_with, show_problems
from core.admin.preferences import PreferencesField
from core.errors import Invalid
from core.models.recipient import TEXT_FIELDS
from core.preferences import Preferences
from core.schemas import parse
from notify.preferences import timing
from notify.preferences.consents.shape import Answers, answers_in
from notify.recipients.schemas import AddressIn, RecipientChange
from notify.recipients.selectors import preferences_of


class RecipientForm(forms.ModelForm):
    preferences = PreferencesField(label=_("Preferences"), required=False)

    change: RecipientChange
    answers: Answers

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if pk := self.instance.pk:
            self.initial["preferences"] = preferences_of([self.instance])[pk] or None
            for field in self.fields.values():
                field.show_hidden_initial = True

    def clean(self) -> dict[str, Any]:
        super().clean()
        if (checked := check_with(self, RecipientChange)) is None or self.errors:
            return self.cleaned_data
        edited = {*TEXT_FIELDS, "active"}
        if self.instance.pk:
            edited &= set(self.changed_data)
        fields = {name: getattr(checked, name) for name in edited}
        fields["attributes"] = _difference(self._shown("attributes"), checked.attributes or {})
        before = self._shown("preferences")
        after = (checked.preferences and checked.preferences.laid_over(None)) or {}
        fields["preferences"] = _timing_difference(before, after)
        try:
            self.answers = _difference(_answers(before), _answers(after))
            self.change = parse(RecipientChange, fields)
        except Invalid as error:
            show_problems(self, error)
        return self.cleaned_data

    def _shown(self, name: str) -> dict[str, Any]:
        shown = self.fields[name].to_python(self.data.get(self[name].html_initial_name))
        return shown if isinstance(shown, dict) else {}


def _difference(before: Mapping[Any, Any], after: Mapping[Any, Any]) -> dict[Any, Any]:
    """What has changed, with None for what is gone."""
    keys = dict.fromkeys([*after, *before])
    return {key: after.get(key) for key in keys if before.get(key) != after.get(key)}


def _answers(preferences: Mapping[str, Any]) -> Answers:
    return answers_in(parse(Preferences, preferences))


def _timing_difference(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    before, after = timing.only_timing(before), timing.only_timing(after)
    old_types, new_types = before.pop("types", {}), after.pop("types", {})
    types = {
        code: _difference(old_types.get(code, {}), new_types.get(code, {}))
        for code in _difference(old_types, new_types)
    }
    return _difference(before, after) | {"types": types}


class AddressForm(forms.ModelForm):
    address = forms.CharField(label=_("Address"), widget=UnfoldAdminTextInputWidget)

    def clean(self) -> dict[str, Any]:
        self.checked = check_with(self, AddressIn)
        return self.cleaned_data
