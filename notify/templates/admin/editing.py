"""What the pages of templates, layouts and partials share: refusing stale edits and deletions."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core.admin.usage import UsedRowsAdmin
from notify.templates.actions import lock_templates

_CHANGED_MEANWHILE = _(
    "Someone else changed this after you opened it, so nothing was saved. Your text is still "
    "below. Open the page in another tab to see version %(version)s, or save again to replace it."
)


class VersionedForm(forms.ModelForm):
    """Optimistic locking: the page carries the version that it was opened with."""

    based_on = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["based_on"] = self.stamp(self.instance)

    def stamp(self, row: Any) -> str:
        return str(row.version)

    def check_is_newest(self) -> None:
        if not (self.instance.pk and (based_on := self.cleaned_data.get("based_on"))):
            return
        lock_templates(self.instance.app)  # The admin's transaction holds it until the save.
        stored = type(self.instance).objects.filter(pk=self.instance.pk).first()
        if stored and based_on != self.stamp(stored):
            self.add_error(None, _CHANGED_MEANWHILE % {"version": stored.version})
            data: Any = self.data.copy()  # type: ignore[attr-defined]
            data["based_on"] = self.stamp(stored)
            self.data = data


class SourceAdmin(UsedRowsAdmin):
    list_select_related = ["app"]
    ordering = ["code"]
