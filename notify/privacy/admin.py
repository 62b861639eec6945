from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.admin.base import errors_as_messages
from core.admin.confirmation import confirm, previous_page
from core.admin.usage import MAX_USES_SHOWN, link_to_row
from core.models import App, Recipient, Tenant
from core.schemas import parse
from notify.privacy.erasure import erase, erase_visitor
from notify.privacy.tenants.erasure import (
    delete_tenant,
    erase_tenant,
    unfinished_broadcasts,
    workflows_running,
)
from notify.privacy.views import VisitorIn
from notify.recipients.admin import RecipientAdmin
from notify.tenants.admin import TenantAdmin


class ErasableRecipientAdmin(RecipientAdmin):
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, ...]:
        text = _("%(id)s, with their addresses, preferences and messages")
        counts = {self.opts.verbose_name_plural: len(objs)}
        return [text % {"id": person} for person in objs], counts, set(), []

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[Recipient]) -> list[str]:
        return [gettext("What waits to be sent to them is stopped. Their opt-outs go on holding.")]

    def delete_model(self, request: HttpRequest, obj: Recipient) -> None:
        erase(obj.app, obj)

    def get_urls(self) -> list[URLPattern]:
        view = require_POST(self.erase_visitor_view)
        return [self.route("erase-visitor/", view, "erase_visitor"), *super().get_urls()]

    def erase_visitor_view(self, request: HttpRequest) -> HttpResponse:
        """For the form on a topic's page."""
        key = request.POST.get("app", "")
        app = App.objects.filter(pk=key).first() if key.isdecimal() else None
        if app is None or not self.has_delete_permission(request, Recipient(app=app)):
            raise PermissionDenied
        with errors_as_messages(request):
            email = parse(VisitorIn, {"email": request.POST.get("address", "").strip()}).email
            question = gettext("Erase the sign-ups of %s?") % email
            if page := confirm(request, question, button=gettext("Erase")):
                return page
            erase_visitor(app, email)
            messages.success(request, gettext("No sign-up of that address is left."))
            return redirect("admin:preferences_topic_changelist")
        return redirect(previous_page(request))


@admin.register(Tenant)
class ErasableTenantAdmin(TenantAdmin):
    def describe_deleted(self, row: Tenant) -> str:
        return gettext("%(id)s, with its messages, choices and accounts") % {"id": row}

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[Tenant]) -> list[str]:
        lines: list[str] = []
        for tenant in rows:
            jobs = unfinished_broadcasts(tenant)[:MAX_USES_SHOWN]
            stopped = gettext("It is stopped and erased.")
            lines += (format_html("{}. {}", link_to_row(job), stopped) for job in jobs)
            words = gettext("The open runs of the workflow %(code)s in %(tenant)s are stopped.")
            lines += (words % {"code": c, "tenant": tenant} for c in workflows_running(tenant))
        return lines

    def delete_model(self, request: HttpRequest, obj: Tenant) -> None:
        delete_tenant(obj.app, obj)
        transaction.on_commit(partial(erase_tenant, obj))

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for tenant in queryset.select_related("app"):  # The beat task erases them, in its time.
            delete_tenant(tenant.app, tenant)
