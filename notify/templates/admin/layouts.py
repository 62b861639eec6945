from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextareaWidget

from core.admin.base import AppScopedAdmin
from core.admin.forms import check_with, show_problems
from core.errors import Invalid
from notify.templates.checks import check_layout
from notify.templates.layouts import delete_layout, templates_using
from notify.templates.models import Layout
from notify.templates.schemas import LayoutIn


class LayoutForm(forms.ModelForm):
    class Meta:
        widgets = {
            "html": UnfoldAdminTextareaWidget(
                {"rows": 24, "class": "source", "spellcheck": "false"}
            )
        }
        help_texts = {"html": _("Put {{ content }} where the message goes. CSS is inlined.")}

    def clean(self) -> dict[str, Any]:
        self.cleaned_data.setdefault("code", self.instance.code)
        if given := check_with(self, LayoutIn):
            try:
                check_layout(given.html)
            except Invalid as error:
                show_problems(self, error)
        return self.cleaned_data


@admin.register(Layout)
class LayoutAdmin(AppScopedAdmin):
    form = LayoutForm
    readonly_once_saved = ["code"]
    fields = ["app", "code", "name", "html"]
    list_display = ["code", "name", "app", "updated_at"]
    list_select_related = ["app"]
    search_fields = ["code", "name"]
    ordering = ["code"]

    class Media:
        css = {"all": ["templates/editor.css"]}

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        deleted, counts, permissions, _protected = super().get_deleted_objects(objs, request)
        users = [code for layout in objs for code in templates_using(layout)]
        return deleted, counts, permissions, users

    def delete_model(self, request: HttpRequest, obj: Layout) -> None:
        delete_layout(obj.app, obj.code)
