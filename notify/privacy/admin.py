from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.admin.usage import MAX_USES_SHOWN, link_to_row
from core.models import Recipient, Tenant
from notify.privacy.erasure import erase
from notify.privacy.tenants.erasure import (
    delete_tenant,
    erase_tenant,
    unfinished_broadcasts,
    workflows_running,
)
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
