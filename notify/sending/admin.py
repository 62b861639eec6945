from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from core.admin.base import ReadOnlyAdmin, as_code, errors_as_messages
from core.api.paths import row_id
from core.models import Notification
from notify.sending import amending
from notify.sending.explaining import explain
from notify.sending.reading import current_snapshots, present


@admin.register(Notification)
class NotificationAdmin(ReadOnlyAdmin):
    list_display = ["id", "created_at", "app", "type", "title", "standing", "channels"]
    list_filter = ["priority", "is_broadcast"]
    list_select_related = ["app"]
    sortable_by = ()
    search_fields = ["group"]
    search_help_text = _("A whole id, group, event id, related id or session id")
    actions = ["recall"]
    fieldsets = [
        (None, {"fields": ["app", "type", "standing", "counts", "words", "files", "created_at"]}),
        (_("What happened"), {"fields": ["timeline"]}),
        (
            _("Details"),
            {
                "classes": ["collapse"],
                "fields": [
                    *("section", "priority", "durability", "channels", "mandatory", "sensitive"),
                    *("template", "template_version", "send_at", "expires_at", "group", "sender"),
                    *("related_type", "related_id", "session_id", "producer", "event_id"),
                    *("event_type", "metadata", "recalled_at", "recall_reason"),
                ],
            },
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Notification]:
        return super().get_queryset(request).filter(deleted_at=None)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Notification], search_term: str
    ) -> tuple[QuerySet[Notification], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        named = Q(group=term) | Q(event_id=term) | Q(related_id=term) | Q(session_id=term)
        return queryset.filter(Q(pk=row_id(term)) | named), False

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        _prepare(list(page.result_list))
        return page

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        header = super().get_object(request, object_id, from_field)
        _prepare([header] if header else [])
        return header

    @admin.display(description=_("title"))
    def title(self, header: Any) -> str:
        content = header.shown.content or {}
        return str(content.get("title") or content.get("body") or header.template or "-")[:80]

    @admin.display(description=_("status"))
    def standing(self, header: Any) -> str:
        return str(header.shown.status)

    @admin.display(description=_("counts"))
    def counts(self, header: Any) -> str:
        url = reverse("admin:outbox_entry_changelist", query={"notification": header.pk})
        text = ", ".join(f"{name} {count}" for name, count in header.shown.counts if count) or "-"
        return format_html('<a class="text-primary-600" href="{}">{}</a>', url, text)

    @admin.display(description=_("content"))
    def words(self, header: Notification) -> Any:
        snapshot = current_snapshots([header]).get(header.pk)
        if snapshot is None:
            return _("Not shown: it is sensitive.") if header.sensitive else "-"
        return as_code(snapshot.content | ({"data": snapshot.data} if snapshot.data else {}))

    @admin.display(description=_("attachments"))
    def files(self, header: Notification) -> str:
        files = header.attachments.values_list("filename", "content_type")
        return (not header.sensitive and format_html_join(", ", "{} ({})", files)) or "-"

    @admin.display(description=_("timeline"))
    def timeline(self, header: Notification) -> str:
        return render_to_string("sending/timeline.html", {"steps": explain(header, None).steps})

    @admin.action(description=_("Recall"), permissions=["operate"])
    def recall(self, request: HttpRequest, headers: QuerySet[Notification]) -> None:
        text = _("%(name)s: %(recalled)d hidden, %(cancelled)d stopped, %(already_sent)d too late.")
        for header in headers.select_related("app"):
            with errors_as_messages(request):
                result = amending.recall(header.app, header)
                messages.success(request, text % {"name": header, **dict(result)})


def _prepare(headers: list[Any]) -> None:
    """A page's statuses and titles, for a fixed number of queries."""
    for header, shown in zip(headers, present(headers), strict=True):
        header.shown = shown
