"""Admin pages for API keys."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from core.admin.base import AppScopedAdmin, errors_as_messages
from core.admin.confirmation import confirm
from core.auth.keys import issue_key
from core.auth.rotation import Rotation, rotate_key
from core.models import ApiKey
from core.vocabulary import Role, Scope


def show_key_once(request: HttpRequest, secret: str) -> None:
    text = _("Copy this API key now. It is not shown again:")
    messages.warning(request, format_html("{} <code>{}</code>", text, secret))


class KeyForm(forms.ModelForm):
    scopes = forms.MultipleChoiceField(
        label=_("Scopes"),
        choices=Scope,
        initial=Scope.values,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )


@admin.register(ApiKey)
class KeyAdmin(AppScopedAdmin):
    write_role = Role.MANAGER
    form = KeyForm
    fields = ["app", "name", "scopes", "expires_at"]
    list_display = ["prefix", "name", "app", "state", "scopes", "expires_at", "created_at"]
    list_select_related = ["app"]
    actions = ["rotate_keys"]

    def get_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[str]:
        return [*self.fields, "state"] if obj else self.fields

    readonly_once_saved = ["state"]

    @admin.display(description=_("status"))
    def state(self, key: ApiKey) -> Any:
        if key.expires_at and key.expires_at <= timezone.now():
            return format_html('<span class="tone-expired">{}</span>', _("Expired"))
        return _("Active")

    @admin.action(description=_("Rotate: the old key works for a day"), permissions=["operate"])
    def rotate_keys(self, request: HttpRequest, queryset: QuerySet[ApiKey]) -> HttpResponse | None:
        words = _("The key %(key)s of %(app)s stops working in a day, and a new one is shown once.")
        touches = [words % {"key": key, "app": key.app} for key in queryset]
        if page := confirm(request, _("Rotate these keys?"), touches=touches, button=_("Rotate")):
            return page
        for key in queryset:
            with errors_as_messages(request):
                show_key_once(request, rotate_key(key, Rotation())[1])
        return None

    def deletion_warnings(self, request: HttpRequest, rows: Any) -> list[str]:
        words = _("Every program that calls with the key %(key)s is refused from then on.")
        return [words % {"key": key} for key in rows]

    def save_model(self, request: HttpRequest, obj: ApiKey, form: Any, change: bool) -> None:
        if change:
            return obj.save()
        with errors_as_messages(request):
            key, secret = issue_key(obj.app, obj.name, obj.scopes, obj.expires_at)
            obj.pk, obj.prefix = key.pk, key.prefix
            show_key_once(request, secret)
        return None
