"""The console's pages for tenants. `notify.privacy` adds deletion, and registers them."""

from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core.admin.apps import BRAND_FIELDS, BrandForm
from core.admin.base import as_link, as_values
from core.admin.forms import check_with
from core.admin.preferences import PreferencesField, describe_preferences
from core.admin.usage import UsedRowsAdmin
from core.errors import NotifyError
from core.models import Tenant
from notify.tenants.actions import save_tenant
from notify.tenants.first_use import ensure_tenants
from notify.tenants.schemas import TenantIn


class TenantForm(BrandForm):
    default_preferences = PreferencesField(
        label=_("Default preferences"),
        help_text=_("What holds for a recipient who has not chosen otherwise."),
        required=False,
    )

    class Meta:
        help_texts = {"attributes": _("Templates read them as tenant.attributes.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in BRAND_FIELDS.keys() & self.fields.keys():
            self.fields[name].widget.attrs["placeholder"] = _("As the app's")
        if "brand_name" in self.fields:
            self.fields["brand_name"].help_text = ""

    def clean(self) -> dict[str, Any]:
        self._clean_brand()
        external_id = self.instance.external_id or self.cleaned_data.get("external_id")
        if external_id:
            self.given = check_with(self, TenantIn, id=external_id, brand=self.instance.brand)
            if app := self.cleaned_data.get("app"):
                self._check_new(app.pk, external_id)
        return self.cleaned_data

    def _check_new(self, app_id: int, external_id: str) -> None:
        """Tries it, since saving can no longer show an error beside the field."""
        try:
            with transaction.atomic():
                ensure_tenants(app_id, [external_id])
                transaction.set_rollback(True)
        except NotifyError as error:
            self.add_error("external_id", error.message)


class TenantAdmin(UsedRowsAdmin):
    form = TenantForm
    list_display = ["external_id", "name", "app", "created_at"]
    list_select_related = ["app"]
    search_fields = ["external_id", "name"]
    ordering = ["-id"]
    readonly_once_saved = ["external_id", "notifications"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tenant]:
        return super().get_queryset(request).filter(deleted_at=None)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        may_change = obj is None or self.has_change_permission(request, obj)
        links = ["notifications"] if obj else []
        settings = ["default_preferences", "attributes"]
        shown = ["shown_preferences", "shown_attributes"]
        return [
            (None, {"fields": ["app", "external_id", "name", *links]}),
            (_("Brand"), {"fields": list(BRAND_FIELDS) if may_change else ["shown_brand"]}),
            (_("Settings"), {"fields": settings if may_change else shown}),
        ]

    def save_model(self, request: HttpRequest, obj: Tenant, form: Any, change: bool) -> None:
        obj.pk = save_tenant(obj.app, form.given, replace=True).pk

    @admin.display(description=_("notifications"))
    def notifications(self, tenant: Tenant) -> str:
        query = {"app": tenant.app_id, "tenant": tenant.external_id}
        url = reverse("admin:core_notification_changelist", query=query)
        return as_link(url, _("All that was sent in this tenant"))

    @admin.display(description=_("brand"))
    def shown_brand(self, tenant: Tenant) -> str:
        return as_values(tenant.brand)

    @admin.display(description=_("default preferences"))
    def shown_preferences(self, tenant: Tenant) -> str:
        return describe_preferences(tenant.default_preferences)

    @admin.display(description=_("attributes"))
    def shown_attributes(self, tenant: Tenant) -> str:
        return as_values(tenant.attributes)
