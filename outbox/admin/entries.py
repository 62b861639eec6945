from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.contrib import admin, messages
from django.db.models import Choices, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator
from django.utils.timezone import localtime
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.decorators import action, display

from channels.models import Suppression
from core.admin.base import ReadOnlyAdmin, as_link, errors_as_messages
from core.admin.jobs import Table
from core.models import App
from core.schemas import parse
from core.vocabulary import Channel, Durability
from outbox.admin.entry_list import CHOICES, EntryList, chosen_apps, filters_in
from outbox.admin.repairs import MAY_DOUBLE, WORDINGS, ask_first, run_repair
from outbox.admin.unrendered import template_choice_url
from outbox.api.schemas import MAX_IDS, EntryDetail, EntryVersion, Selection
from outbox.models import Entry
from outbox.operations.holds import Holds
from outbox.operations.presenters import present_in_full
from outbox.operations.repair import CANCEL, DELETE_DEAD, REPLAY, RETRY, Repair, repair_one
from outbox.operations.suppressed import describe_listing, listings_of
from outbox.queue.states import Reason, Status

COLOURS: dict[str, str] = {
    Reason.CAPTURED: "warning",
    Status.PENDING: "info",
    Status.SENT: "success",
    Status.DELIVERED: "success",
    Status.FAILED: "warning",
    Status.SENT_UNCONFIRMED: "warning",
    Status.DEAD: "danger",
}
BUTTONS = {
    "retry": (RETRY, _("Retry")),
    "replay": (REPLAY, _("Replay")),
    "cancel": (CANCEL, _("Cancel")),
    "delete": (DELETE_DEAD, _("Delete")),
}
QUESTIONS = {
    "retry": _("Retry this entry?"),
    "replay": _("Replay this entry?"),
    "cancel": _("Cancel this entry?"),
    "delete": _("Delete this dead letter?"),
}
FACTS = {
    "notification_id": _("notification"),
    "type": _("type"),
    "tenant": _("tenant"),
    "recipient": _("recipient"),
    "address": _("address"),
    "channel": _("channel"),
    "account": _("account"),
    "priority": _("priority"),
    "retry_count": _("retries"),
    "created_at": _("created"),
    "next_retry_at": _("next try"),
    "sent_at": _("sent"),
    "latency_ms": _("latency in ms"),
    "delivered_at": _("delivered"),
    "opened_at": _("opened"),
    "clicked_at": _("clicked"),
    "complained_at": _("complained"),
    "unsubscribed_at": _("unsubscribed"),
    "expires_at": _("expires"),
    "session_id": _("session id"),
    "idempotency_key": _("idempotency key"),
    "channel_msg_id": _("provider's message id"),
    "channel_request_id": _("provider's request id"),
    "degraded_reason": _("left out or simplified"),
}


@admin.register(Entry)
class EntryAdmin(ReadOnlyAdmin):
    list_display = ["id", "state", "app", "channel", "to", "through", "why", "created"]
    list_filter = CHOICES
    list_select_related = ()
    sortable_by = ()
    search_fields = ["id"]  # Shows the box. `EntryList` does the searching.
    secret_fields = ["values"]  # A sensitive send's are among them.
    search_help_text = _("A whole address, or any id")
    actions = ["retry_entries", "replay_entries", "cancel_entries", "delete_dead_letters"]
    fields = ["app"]
    change_form_template = "admin/outbox/entry.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        rows = super().get_queryset(request)
        return rows.filter(deleted_at=None).exclude(durability=Durability.NONE)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[EntryList]:
        return EntryList

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        return queryset, False

    @display(description=_("status"), label=COLOURS)
    def state(self, entry: Entry) -> tuple[str, str]:
        if entry.reason == Reason.CAPTURED:
            return Reason.CAPTURED, str(Reason.CAPTURED.label)
        return entry.status, entry.get_status_display()

    @display(description=_("to"))
    def to(self, entry: Any) -> str | None:
        text = entry.shown.address or entry.shown.recipient or ""
        # An email address is shown whole, so that it can be copied into a search.
        return (text if entry.channel == Channel.EMAIL else Truncator(text).chars(40)) or None

    @display(description=_("account"))
    def through(self, entry: Any) -> Any:
        return entry.shown.account

    @display(description=_("why"))
    def why(self, entry: Any) -> str | None:
        if entry.reason == Reason.CAPTURED:
            return None
        if entry.listings:
            return format_html("{}: {}", Reason.SUPPRESSION_LIST.label, link_to(entry.listings))
        if entry.hold:
            return Truncator(entry.hold).chars(160)
        is_over = entry.status in (Status.SENT, Status.DELIVERED)
        words = [reason_in_words(entry.shown.reason), "" if is_over else entry.last_error]
        return Truncator(": ".join(filter(None, words))).chars(80) or None

    @display(description=_("created"))
    def created(self, entry: Entry) -> str:
        return format_html('<span class="whitespace-nowrap">{}</span>', _exact(entry.created_at))

    @action(description=_("Retry"), permissions=["operate"])
    def retry_entries(self, request: HttpRequest, queryset: QuerySet[Entry]) -> Any:
        return _repair_chosen(request, RETRY, queryset)

    @action(description=_("Replay"), permissions=["operate"])
    def replay_entries(self, request: HttpRequest, queryset: QuerySet[Entry]) -> Any:
        return _repair_chosen(request, REPLAY, queryset)

    @action(description=_("Cancel"), permissions=["operate"])
    def cancel_entries(self, request: HttpRequest, queryset: QuerySet[Entry]) -> Any:
        return _repair_chosen(request, CANCEL, queryset)

    @action(description=_("Delete dead letters"), permissions=["operate"])
    def delete_dead_letters(self, request: HttpRequest, queryset: QuerySet[Entry]) -> Any:
        return _repair_chosen(request, DELETE_DEAD, queryset)

    def get_urls(self) -> list[URLPattern]:
        view = require_POST(self.repair_view)
        return [self.route("<int:entry_id>/repair/", view, "repair"), *super().get_urls()]

    def repair_view(self, request: HttpRequest, entry_id: int) -> HttpResponse:
        entry, verb = self.get_object(request, str(entry_id)), request.POST.get("verb")
        if entry is None or verb not in BUTTONS:
            raise Http404
        if verb == "retry" and entry.reason == Reason.RENDER_ERROR and entry.notification_id:
            return redirect(template_choice_url(entry.notification_id, entry=entry.pk))
        repair = BUTTONS[verb][0]
        if page := ask_first(request, repair, _described(entry, repair), QUESTIONS[verb]):
            return page
        with errors_as_messages(request):
            seen = parse(EntryVersion, {"version": request.POST.get("version")})
            repair_one(entry.app, repair, entry.pk, seen.version)
            messages.success(request, WORDINGS[verb].done % {"id": entry.pk})
            if verb == "delete":
                return redirect(self.url_of("changelist"))
        return redirect(self.url_of("change", entry.pk))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        entry = context["original"]
        shown = present_in_full(entry.app, entry)
        row = Entry.objects.filter(pk=entry.pk)
        facts = [(_("app"), entry.app), *((FACTS[name], getattr(shown, name)) for name in FACTS)]
        state, label = self.state(entry)
        listings = listings_of(entry.app, [entry]).get(entry.pk, [])
        context |= {
            "state": label,
            "colour": COLOURS.get(state),
            "reason": "" if state == Reason.CAPTURED else reason_in_words(shown.reason),
            "hold": Holds(entry.app).of(entry),
            "listings": link_to(listings),
            "is_unlisted": entry.reason == Reason.SUPPRESSION_LIST and not listings,
            "facts": [(label, _exact(value)) for label, value in facts if value is not None],
            "who": shown.recipient or shown.address or "",
            "tables": _history(shown),
            "buttons": [
                (verb, label)
                for verb, (repair, label) in BUTTONS.items()
                if self.has_operate_permission(request, entry) and repair.allowed(row).exists()
            ],
        }
        return super().render_change_form(request, context, *args, **kwargs)


def reason_in_words(reason: str | None) -> str:
    return str(dict(Reason.choices).get(reason or "", reason or ""))


def link_to(listings: list[Suppression]) -> str:
    urls = (reverse("admin:channels_suppression_change", args=[row.pk]) for row in listings)
    links = map(as_link, urls, map(describe_listing, listings))
    return format_html_join(" ", "{}", zip(links))


def _described(entry: Entry, repair: Repair) -> Iterator[Any]:
    place = entry.address or present_in_full(entry.app, entry).recipient or "-"
    yield _("Entry %(id)s: %(type)s by %(channel)s, to %(place)s") % {
        "id": entry.pk,
        "type": entry.type,
        "channel": entry.get_channel_display(),
        "place": Truncator(str(place)).chars(120),
    }
    if repair is RETRY and entry.reason == Reason.UNCONFIRMED:
        yield MAY_DOUBLE


def _exact(value: Any) -> Any:
    """Tries are seconds apart, which the admin's usual format hides."""
    if isinstance(value, Choices):
        return value.label
    return f"{localtime(value):%Y-%m-%d %H:%M:%S}" if isinstance(value, datetime) else value


def _history(entry: EntryDetail) -> list[Table]:
    attempts = [
        [_exact(a.at), a.account or "", a.outcome.label, a.duration_ms, a.error or ""]
        for a in entry.attempts
    ]
    parts = [
        [p.sequence, p.part_type, _("yes") if p.success else _("no"), p.platform_msg_id or ""]
        for p in entry.parts
    ]
    return [
        Table(
            _("Attempts"),
            [_("when"), _("account"), _("outcome"), _("milliseconds"), _("answer")],
            attempts,
        ),
        Table(_("Parts"), ["#", _("type"), _("sent"), _("provider's message id")], parts),
    ]


def _repair_chosen(request: HttpRequest, repair: Repair, rows: QuerySet[Entry]) -> Any:
    is_all, notes = request.POST.get("select_across") == "1", []
    if is_all and request.GET.get("q") and rows[MAX_IDS:].exists():
        notes.append(_("Of a search, only the newest %d in each app are taken.") % MAX_IDS)
    if repair is RETRY and request.GET.get("reason") == Reason.UNCONFIRMED:
        notes.append(str(MAY_DOUBLE))
    takes_filter = is_all and not request.GET.get("q")
    return run_repair(request, repair, _selections(request, rows, takes_filter), notes)


def _selections(
    request: HttpRequest, rows: QuerySet[Entry], takes_filter: bool
) -> Iterator[tuple[App, Selection]]:
    for app in chosen_apps(request):
        if takes_filter:
            yield app, parse(Selection, {"filter": filters_in(request.GET), "all": True})
        elif ids := list(rows.filter(app=app).values_list("pk", flat=True)[:MAX_IDS]):
            yield app, parse(Selection, {"ids": ids})
