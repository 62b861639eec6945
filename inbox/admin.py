from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import display_for_value
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from core.admin.access import app_ids_for
from core.admin.base import ReadOnlyAdmin, as_values
from core.api.paths import row_id
from core.models import Recipient
from inbox.api.schemas import InboxMessageOut
from inbox.models import SEEN, InboxMessage
from inbox.presenters import present

EXTRAS = {
    "action": _("Action"),
    "card": _("Card"),
    "image_url": _("Image"),
    "icon_url": _("Icon"),
    "sender": _("Sender"),
    "related": _("Related"),
    "metadata": _("Metadata"),
}


class SeenFilter(admin.SimpleListFilter):
    title = _("seen")
    parameter_name = "seen"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("1", _("Yes")), ("0", _("No"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter({"1": SEEN, "0": ~SEEN}.get(self.value() or "", Q()))


@admin.register(InboxMessage)
class InboxMessageAdmin(ReadOnlyAdmin):
    app_path = "recipient__app"
    ordering = ["-id"]
    sortable_by = ()
    list_display = ["id", "recipient", "tenant", "title", "section", "sent_at", "read_at", "state"]
    list_filter = ["folder", "muted", SeenFilter, ("read_at", admin.EmptyFieldListFilter)]
    list_select_related = ["recipient", "notification"]
    search_fields = ["recipient__external_id"]
    search_help_text = _("A recipient's id, or a notification's.")
    fields = readonly_fields = [
        "recipient",
        "tenant",
        "notification",
        "title",
        "state",
        "sent_at",
        "visible_at",
        "seen",
        "read_at",
        "deleted_at",
        "muted",
        "as_shown",
    ]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[InboxMessage], search_term: str
    ) -> tuple[QuerySet[InboxMessage], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        people = Recipient.objects.filter(app__in=app_ids_for(request), external_id=term)
        keys = list(people.values_list("pk", flat=True))
        return queryset.filter(Q(recipient__in=keys) | Q(notification=row_id(term))), False

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        _present_together(list(changelist.result_list))
        return changelist

    @admin.display(description=_("title"))
    def title(self, row: InboxMessage) -> str:
        return _shown(row).title

    @admin.display(description=_("seen"))
    def seen(self, row: InboxMessage) -> str:
        return display_for_value(_shown(row).seen_at, self.get_empty_value_display())

    @admin.display(description=_("state"))
    def state(self, row: InboxMessage) -> str:
        return str(_("Recalled") if row.notification.recalled_at else row.get_folder_display())

    @admin.display(description=_("as the recipient gets it"))
    def as_shown(self, row: InboxMessage) -> str:
        message = _shown(row)
        given = message.model_dump(mode="json", exclude_none=True, include=set(EXTRAS))
        rest = {str(label): given[name] for name, label in EXTRAS.items() if given.get(name)}
        context = {"message": message, "rest": rest and as_values(rest)}
        return render_to_string("admin/inbox/message.html", context)


def _present_together(rows: list[InboxMessage]) -> None:
    for row, message in zip(rows, present(rows), strict=True):
        row.__dict__["_shown"] = message


def _shown(row: InboxMessage) -> InboxMessageOut:
    if "_shown" not in row.__dict__:
        _present_together([row])
    message: InboxMessageOut = row.__dict__["_shown"]
    return message
