"""The pages of layouts and partials."""

from collections.abc import Callable
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from core.admin.forms import check_with, show_problems
from core.errors import Invalid
from core.models import App
from core.validation.plain_data import check_plain_data
from notify.templates.admin.editing import SourceAdmin, VersionedForm
from notify.templates.layouts import delete_layout, put_layout
from notify.templates.models import Layout, Partial
from notify.templates.partials import delete_partial, put_partial
from notify.templates.schemas import LayoutIn, PartialIn


class SharedSourceForm(VersionedForm):
    schema: ClassVar[type[BaseModel]]
    put: ClassVar[Callable[[App, Any], Any]]
    markup: ClassVar[tuple[str, ...]]  # The hidden fields that the editor's script fills.
    given: BaseModel

    blocks = forms.JSONField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update({name: getattr(self.instance, name) for name in self.markup})

    def markup_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.markup]

    def clean(self) -> dict[str, Any]:
        fields = self.cleaned_data
        fields.setdefault("code", self.instance.code)
        for name in fields.keys() & {"html", "mjml", "source"}:
            fields[name] = fields[name].replace("\r\n", "\n")  # As a browser posts line breaks.
        self.check_is_newest()
        try:
            check_plain_data({"blocks": fields.get("blocks")})
        except Invalid as error:
            show_problems(self, error)
        app_id = self.instance.app_id if self.instance.pk else getattr(fields.get("app"), "pk", 0)
        if (given := check_with(self, self.schema)) and app_id:
            self.given = given
            try:
                with transaction.atomic():  # A trial, since a partial may break what includes it.
                    type(self).put(App.objects.get(pk=app_id), given)
                    transaction.set_rollback(True)
            except Invalid as error:
                show_problems(self, error)
        return fields


class LayoutForm(SharedSourceForm):
    schema, put, markup = LayoutIn, put_layout, ("blocks", "html", "mjml")
    about = _(
        "Blocks stand between your brand's header and footer. MJML or HTML is the whole mail: "
        "put {{ content }} where the message goes. New sends use an edit at once."
    )

    html = forms.CharField(widget=forms.HiddenInput, required=False)
    mjml = forms.CharField(widget=forms.HiddenInput, required=False)


class PartialForm(SharedSourceForm):
    schema, put, markup = PartialIn, put_partial, ("blocks", "source")
    about = _("Templates and layouts that include it change at once.")

    # Not stripped, since it may stand inside a sentence.
    source = forms.CharField(widget=forms.HiddenInput, required=False, strip=False)


class SharedSourceAdmin(SourceAdmin):
    change_form_template = "admin/templates/source_form.html"
    fields = ["app", ("name", "code")]
    readonly_once_saved = ["code"]
    list_display = ["code", "name", "app", "version", "updated_at"]
    search_fields = ["code", "name"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.pk = type(form).put(obj.app, form.given).pk
        obj.refresh_from_db()


@admin.register(Layout)
class LayoutAdmin(SharedSourceAdmin):
    form = LayoutForm

    def delete_model(self, request: HttpRequest, obj: Layout) -> None:
        delete_layout(obj.app, obj.code)


@admin.register(Partial)
class PartialAdmin(SharedSourceAdmin):
    form = PartialForm

    def delete_model(self, request: HttpRequest, obj: Partial) -> None:
        delete_partial(obj.app, obj.code)
