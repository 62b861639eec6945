"""Admin pages for the audit log."""

from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from core.admin.base import ReadOnlyAdmin, as_values
from core.models import AuditRecord


@admin.register(AuditRecord)
class AuditAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "app", "actor", "action", "subject"]
    list_select_related = ["app"]
    search_fields = ["actor", "action", "subject"]
    fields = readonly_fields = ["created_at", "app", "actor", "action", "subject", "was", "became"]

    @admin.display(description=_("before"))
    def was(self, record: AuditRecord) -> str:
        return as_values(record.before)

    @admin.display(description=_("after"))
    def became(self, record: AuditRecord) -> str:
        return as_values(record.after)
