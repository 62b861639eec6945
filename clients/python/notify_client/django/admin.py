"""Shows what waits and what was refused. Never a send's text, which may hold a reset link."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from notify_client.django.models import QueuedSend
from notify_client.django.relays import retry_refused


@admin.register(QueuedSend)
class QueuedSendAdmin(admin.ModelAdmin):
    list_display = fields = readonly_fields = (
        "created_at",
        "status",
        "type",
        "to",
        "tries",
        "error",
    )
    search_fields = ("to", "type", "error")
    actions = ("retry",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("body")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.action(description="Retry selected refused sends", permissions=["change"])
    def retry(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        count = retry_refused(queryset)
        note = "A sensitive send cannot be retried, as its text is erased."
        self.message_user(request, f"{count} will go with the next relay. {note}")
