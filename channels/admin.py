from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from channels.api.schemas import SuppressionIn
from channels.attachments import files_of
from channels.capture.previews import sandboxed
from channels.capture.visibility import SENSITIVE_KEPT, as_seen
from channels.models import CapturedMessage, Suppression
from channels.suppressions import actions
from channels.suppressions.suppression_list import in_force
from channels.vocabulary import SuppressionSource
from core import audit
from core.admin.access import apps_for
from core.admin.base import AppScopedAdmin, ReadOnlyAdmin, as_values
from core.admin.forms import check_with
from core.vocabulary import Channel, Role

MAX_NAMED = 20
SHOWN_ALONE = ("title", "body", "html")


class SuppressionForm(forms.ModelForm):
    def clean(self) -> None:
        self.given = given = check_with(self, SuppressionIn)
        if given and (app := self.cleaned_data.get("app")):
            listed = actions.suppressions_of(app, given.address)
            if listed.filter(
                channel=given.channel, reason=given.reason, address_digest=None
            ).exists():
                self.add_error("address", _("It is on the list for this reason already."))


@admin.register(Suppression)
class SuppressionAdmin(AppScopedAdmin):
    form = SuppressionForm
    list_display = [
        "shown_address",
        "channel",
        "reason",
        "source",
        "tenant",
        "app",
        "created_at",
        "expires_at",
    ]
    list_filter = ["channel", "reason", "source"]
    list_select_related = ["app"]
    search_fields = ["address"]
    search_help_text = _("A whole address")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Suppression]:
        return super().get_queryset(request) & in_force()

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        given = ["app", "channel", "address", "reason", "expires_at", "detail"]
        return [*given, "source", "tenant", "created_at"] if obj else given

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*super().get_readonly_fields(request, obj), "created_at"]

    @admin.display(description=_("address"))
    def shown_address(self, row: Suppression) -> str:
        return row.address[:80] or str(_("(erased)"))

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.name in ("address", "detail"):
            field.widget.attrs["rows"] = 1
        if db_field.name == "channel":
            field.choices = [choice for choice in field.choices if choice[0] != Channel.IN_APP]
        return field

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Suppression], search_term: str
    ) -> tuple[QuerySet[Suppression], bool]:
        if address := search_term.strip():
            found = Q(pk__in=[])
            for app in apps_for(request):
                found |= Q(pk__in=actions.suppressions_of(app, address))
            queryset = queryset.filter(found)
        return queryset, False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[Suppression]) -> list[str]:
        words = _("%(address)s (%(reason)s) gets messages again, unless another reason stops them.")
        return [
            words % {"address": self.shown_address(row), "reason": row.get_reason_display()}
            for row in rows[:MAX_NAMED]
        ]

    def save_model(self, request: HttpRequest, obj: Suppression, form: Any, change: bool) -> None:
        obj.pk = actions.add_suppression(obj.app, form.given, SuppressionSource.ADMIN).pk

    def delete_model(self, request: HttpRequest, obj: Suppression) -> None:
        actions.remove_suppression(obj, SuppressionSource.ADMIN)


@admin.register(CapturedMessage)
class CapturedMessageAdmin(ReadOnlyAdmin):
    list_display = ["subject", "to", "channel", "type", "app", "created_at"]
    list_filter = ["channel"]
    list_select_related = ["app"]
    search_fields = ["address__iexact", "recipient__exact"]
    search_help_text = _("A whole address, or a recipient's id")
    secret_fields = ["content", "attachments", "unsubscribe_url"]

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        row = super().get_object(request, object_id, from_field)
        return row and self._as_seen(request, row)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        changelist.result_list = [self._as_seen(request, row) for row in changelist.result_list]
        return changelist

    def _as_seen(self, request: HttpRequest, row: CapturedMessage) -> CapturedMessage:
        return as_seen(row, by_manager=self.has_role(request, Role.MANAGER, row))

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        parts = {
            "withheld": obj.sensitive and not obj.content,
            "preview": obj.content.get("html"),
            "text": obj.content.get("body"),
            "files": obj.attachments,
            "other_fields": obj.content.keys() - set(SHOWN_ALONE),
            "unsubscribe_url": obj.unsubscribe_url,
        }
        origin = ["app", "channel", "account", "recipient", "type", "notification_id", "key"]
        return [
            (None, {"fields": ["subject", "to", *(name for name, has in parts.items() if has)]}),
            (_("Origin"), {"fields": [*origin, "created_at"]}),
        ]

    @admin.display(description=_("title"))
    def subject(self, row: CapturedMessage) -> str:
        return str(row.content.get("title") or row.content.get("body", "")[:80] or row.type)

    @admin.display(description=_("to"))
    def to(self, row: CapturedMessage) -> str:
        return row.address[:80] or row.recipient or row.account

    @admin.display(description=_("content"))
    def withheld(self, row: CapturedMessage) -> str:
        text = _("It is sensitive: only a manager sees it, and for %(minutes)d minutes.")
        return text % {"minutes": SENSITIVE_KEPT.total_seconds() // 60}

    @admin.display(description=_("HTML"))
    def preview(self, row: CapturedMessage) -> str:
        has_images = any(file["content_id"] for file in row.attachments)
        source = row.notification_id
        files = files_of([source]).get(source, []) if source and has_images else []
        return sandboxed(row.content["html"], files)

    @admin.display(description=_("text"))
    def text(self, row: CapturedMessage) -> str:
        style = "white-space:pre-wrap;overflow-wrap:anywhere"
        return format_html('<div style="{}">{}</div>', style, row.content["body"])

    @admin.display(description=_("attachments"))
    def files(self, row: CapturedMessage) -> str:
        described = ((file["filename"], filesizeformat(file["size"])) for file in row.attachments)
        return format_html_join("", "<div>{} ({})</div>", described)

    @admin.display(description=_("other fields"))
    def other_fields(self, row: CapturedMessage) -> str:
        return as_values({name: v for name, v in row.content.items() if name not in SHOWN_ALONE})

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_operate_permission(request, obj)

    def delete_model(self, request: HttpRequest, obj: CapturedMessage) -> None:
        audit.record(obj.app, "capturedmessage.delete", obj)
        obj.delete()
