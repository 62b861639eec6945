from collections import Counter
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action, display

from core.admin.base import ReadOnlyAdmin, as_values, errors_as_messages
from core.admin.confirmation import confirm
from notify.events.admin.trial_words import problem_in_words
from notify.events.incoming.retries import replay
from notify.events.incoming.selectors import ConflictOut, with_conflicts
from notify.events.models import Event
from notify.events.vocabulary import Reason, Status

MAX_REPLAYED_AT_ONCE = 1000
MAX_RAW_SHOWN = 8192
MAX_TYPES_NAMED = 10

COLOURS = {"processed": "success", "skipped": "info", "failed": "warning", "dead": "danger"}


class ConflictFilter(admin.SimpleListFilter):
    title, parameter_name = _("conflicts"), "conflicted"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("true", _("Came again with other data"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Event]) -> QuerySet[Event]:
        return with_conflicts(queryset) if self.value() else queryset


@admin.register(Event)
class EventAdmin(ReadOnlyAdmin):
    list_display = ["event_id", "created_at", "app", "type", "source", "status_label", "why"]
    list_filter = ["status", "reason", ConflictFilter]
    list_select_related = ["app"]
    sortable_by = ()
    search_fields = ["event_id"]
    search_help_text = _("A whole event id, type or recipient id")
    actions = ["replay_events"]
    change_form_template = "admin/events/event.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        return super().get_queryset(request).defer("data", "attributes", "raw")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Event], search_term: str
    ) -> tuple[QuerySet[Event], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        return queryset.filter(
            Q(event_id=term) | Q(type=term) | Q(recipients__contains=[term])
        ), False

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        def if_set(*names: str) -> list[str]:
            return [name for name in names if getattr(obj, name)]

        own = ["app", "event_id", "source", "type", "created_at", *if_set("position", "erased_at")]
        own.append("data_shown" if obj.raw is None else "message")
        if obj.attributes:
            own.append("attributes_shown")
        outcome = ["status", *if_set("reason"), *(["problem"] if obj.error else [])]
        outcome += if_set("retry_count", "next_retry_at")
        if obj.results:
            outcome.append("rules")
        if obj.conflicts.exists():
            outcome.append("conflicts_shown")
        return [(None, {"fields": own}), (_("What happened"), {"fields": outcome})]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        event = context["original"]
        has_data = event.raw is None and not event.erased_at
        context["may_replay"] = has_data and self.has_operate_permission(request, event)
        return super().render_change_form(request, context, *args, **kwargs)

    @display(description=_("status"), label=COLOURS)
    def status_label(self, event: Event) -> tuple[str, Any]:
        return event.status, Status(event.status).label

    @display(description=_("reason"))
    def why(self, event: Event) -> str:
        return problem_in_words(event.error)[:120] or event.get_reason_display() or "-"

    @display(description=_("error"))
    def problem(self, event: Event) -> str:
        return problem_in_words(event.error)

    @display(description=_("data"))
    def data_shown(self, event: Event) -> str:
        return as_values(event.data)

    @display(description=_("attributes"))
    def attributes_shown(self, event: Event) -> str:
        return as_values(event.attributes)

    @display(description=_("message"))
    def message(self, event: Event) -> str:
        text = bytes(event.raw or b"")[:MAX_RAW_SHOWN].decode(errors="backslashreplace")
        return format_html('<pre class="json">{}</pre>', text)

    @display(description=_("conflicts"))
    def conflicts_shown(self, event: Event) -> str:
        return as_values([dict(ConflictOut.model_validate(each)) for each in event.conflicts.all()])

    @display(description=_("rules"))
    def rules(self, event: Event) -> str:
        return format_html_join("", "<p><strong>{}</strong>: {} {}</p>", map(_line, event.results))

    @action(description=_("Replay"), permissions=["operate"])
    def replay_events(self, request: HttpRequest, events: QuerySet[Event]) -> HttpResponse | None:
        chosen = list(events.select_related("app").order_by("pk")[: MAX_REPLAYED_AT_ONCE + 1])
        types = Counter(event.type for event in chosen[:MAX_REPLAYED_AT_ONCE])
        question = ngettext("Replay %d event?", "Replay %d events?", types.total()) % types.total()
        touches = [f"{name}: {count:,}" for name, count in types.most_common(MAX_TYPES_NAMED)]
        touches.append(
            gettext(
                "Today's rules run on each, but for those that have done their work. "
                "They may send messages and change people."
            )
        )
        if page := confirm(
            request, question, touches=touches, button=_("Replay"), is_dangerous=False
        ):
            return page
        counts: Counter[str] = Counter()
        for event in chosen[:MAX_REPLAYED_AT_ONCE]:
            with errors_as_messages(request):
                counts[replay(event.app, event).status] += 1
        if counts:
            summary = ", ".join(f"{Status(status).label} {n}" for status, n in counts.items())
            messages.success(request, _("After the replay: %s.") % summary)
        if len(chosen) > MAX_REPLAYED_AT_ONCE:
            messages.warning(request, _("Only the oldest %d were replayed.") % MAX_REPLAYED_AT_ONCE)
        return None


def _line(result: dict[str, Any]) -> tuple[str, str, str]:
    why = problem_in_words(result.get("error", "")) or (
        "reason" in result and Reason(result["reason"]).label
    )
    links = format_html_join(
        " ",
        '<a class="text-link" href="{}">#{}</a>',
        (
            (reverse("admin:core_notification_change", args=[pk]), pk)
            for pk in result.get("notification_ids", ())
        ),
    )
    status = Status(result["status"]).label
    return result["rule"], format_html("{} ({})", status, why) if why else str(status), links
