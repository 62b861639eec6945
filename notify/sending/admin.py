"""The console's pages of notifications, and the question that comes before a retry."""

from collections.abc import Sequence
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from core.admin.access import app_ids_for
from core.admin.base import ReadOnlyAdmin, as_link, as_values, errors_as_messages
from core.admin.confirmation import confirm, is_confirmed
from core.api.paths import row_id
from core.models import Notification
from core.vocabulary import Channel
from notify.sending import recall, retrying
from notify.sending.retrying import TemplateUse
from notify.sending.selectors import Counts, current_snapshots, present, titles_of
from notify.templates.models import Template
from outbox.operations.repair import RETRY
from outbox.queue.states import Reason, Status
from outbox.stats.counts import captured_counts

MAX_NAMED = 10  # In a question.
MAX_RECALLED = 500  # By one action.
STATUSES = {
    "pending": (_("Pending"), "info"),
    "sent": (_("Sent"), "success"),
    "captured": (Reason.CAPTURED.label, "warning"),
    "delivered": (_("Delivered"), "success"),
    "read": (_("Read by all"), "success"),
    "partial": (_("Partly failed"), "warning"),
    "failed": (_("Failed"), "danger"),
    "suppressed": (_("Suppressed"), ""),
    "recalled": (_("Recalled"), ""),
}
COLOURS = {name: colour for name, (_label, colour) in STATUSES.items()}
# Each is shown only where it is set.
DETAILS = [
    *("tenant", "section", "priority", "durability", "mandatory", "sensitive", "template"),
    *("template_version", "workflow", "send_at", "expires_at", "group", "sender", "related_type"),
    *("related_id", "session_id", "producer", "event_id", "event_type"),
    *("recalled_at", "recall_reason"),
]


@admin.register(Notification)
class NotificationAdmin(ReadOnlyAdmin):
    list_display = ["title", "status_badge", "app", "tenant", "type", "channel_names", "created_at"]
    list_select_related = ["app"]
    sortable_by = ()
    search_fields = ["group"]
    search_help_text = _("A whole id, tenant, group, event id, related id or session id")
    actions = ["recall"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        files = ["files"] if obj.has_attachments and not obj.sensitive else []
        summary = ["app", "type", "status", "channel_names", "counts", "timeline", "created_at"]
        files += ["notes"] if obj.metadata else []
        return [
            (None, {"fields": [*summary, "message", *files]}),
            (_("Details"), {"fields": [name for name in DETAILS if getattr(obj, name)]}),
        ]

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/retry/", self.retry_view, "retry"), *super().get_urls()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Notification]:
        return super().get_queryset(request).filter(deleted_at=None)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Notification], search_term: str
    ) -> tuple[QuerySet[Notification], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        named = Q(group=term) | Q(event_id=term) | Q(related_id=term) | Q(session_id=term)
        named |= Q(tenant=term)
        # Their indexes start with the app.
        return queryset.filter(Q(pk=row_id(term)) | named, app__in=app_ids_for(request)), False

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        _prepare(list(page.result_list))
        return page

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        notification = super().get_object(request, object_id, from_field)
        _prepare([notification] if notification else [])
        return notification

    @display(description=_("title"))
    def title(self, notification: Any) -> str:
        return str(notification.shown_title)

    @display(description=_("status"), label=COLOURS)
    def status_badge(self, notification: Any) -> tuple[str, Any]:
        return notification.shown_status, STATUSES[notification.shown_status][0]

    @display(description=_("status"))
    def status(self, notification: Any) -> Any:
        return STATUSES[notification.shown_status][0]

    @display(description=_("channels"))
    def channel_names(self, notification: Notification) -> str:
        return ", ".join(str(Channel(channel).label) for channel in notification.channels)

    @display(description=_("counts"))
    def counts(self, notification: Any) -> str:
        counts = dict(notification.shown.counts)
        counts["sent"] -= notification.captured
        pk = notification.pk
        copies = reverse("admin:inbox_inboxmessage_changelist", query={"notification": pk})
        entries = reverse("admin:outbox_entry_changelist", query={"notification_id": pk})
        totals = [
            (copies, _("In inboxes"), counts["inbox"]),
            (f"{copies}&seen=1", _("Seen there"), counts["seen"]),
            (f"{copies}&read_at__isempty=0", _("Read there"), counts["read"]),
            (f"{entries}&captured=true", Reason.CAPTURED.label, notification.captured),
            *((f"{entries}&status={s}&captured=false", s.label, counts[s]) for s in Status),
        ]
        shown = ([as_link(url, f"{label}: {count:,}")] for url, label, count in totals if count)
        return format_html_join(" · ", "{}", shown) or "-"

    @display(description=_("metadata"))
    def notes(self, notification: Notification) -> str:
        return as_values(notification.metadata)

    @display(description=_("What happened"))
    def timeline(self, notification: Notification) -> str:
        url = reverse("admin:explain", query={"notification": notification.pk})
        return as_link(url, _("Each recipient's timeline, with a preview"))

    @display(description=_("content"))
    def message(self, notification: Notification) -> Any:
        snapshot = current_snapshots([notification]).get(notification.pk)
        if snapshot is None:
            return _("Not shown: it is sensitive.") if notification.sensitive else "-"
        more = {"data": snapshot.data, "payload": notification.payload}
        return as_values(snapshot.content | {name: value for name, value in more.items() if value})

    @display(description=_("attachments"))
    def files(self, notification: Notification) -> str:
        files = notification.attachments.values_list("filename", "content_type")
        return format_html_join(", ", "{} ({})", files)

    @admin.action(description=_("Recall"), permissions=["operate"])
    def recall(self, request: HttpRequest, notifications: QuerySet[Notification]) -> Any:
        chosen: list[Any] = list(notifications.select_related("app")[: MAX_RECALLED + 1])
        if len(chosen) > MAX_RECALLED:
            messages.error(request, _("Choose at most %(count)d.") % {"count": MAX_RECALLED})
            return None
        _prepare(chosen)
        if not is_confirmed(request):
            lines = [f"{n.shown_title}: {recall_in_words(n.shown.counts)}" for n in chosen]
            if len(lines) > MAX_NAMED:
                lines[MAX_NAMED:] = [_("And %(count)d more.") % {"count": len(lines) - MAX_NAMED}]
            return confirm(
                request, _("Recall these notifications?"), touches=lines, button=_("Recall")
            )
        text = _("%(name)s: %(recalled)d hidden, %(cancelled)d stopped, %(already_sent)d too late.")
        for notification in chosen:
            with errors_as_messages(request):
                result = recall.recall(notification.app, notification)
                messages.success(request, text % {"name": notification.shown_title, **dict(result)})
        return None

    def retry_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """For all that failed of it, or with `?entry=`, for that one."""
        if (notification := self.get_object(request, str(pk))) is None:
            raise Http404
        if not self.has_operate_permission(request, notification):
            raise PermissionDenied
        if notification.is_broadcast:
            return redirect("admin:broadcasts_broadcast_retry", notification.broadcast.pk)
        entries, back = notification.entries.filter(deleted_at=None), self.url_of("change", pk)
        if given := request.GET.get("entry"):
            if not (entries := entries.filter(pk=row_id(given))).exists():
                raise Http404
            back = reverse("admin:outbox_entry_change", args=[row_id(given)])
        codes = retrying.codes_of(notification)
        if not is_confirmed(request):
            failed = _("Messages to try again: %(count)s.")
            touches = [notification.shown_title, failed % {"count": RETRY.allowed(entries).count()}]
            uses = retrying.template_uses(notification, codes)
            has_unrendered = retrying.unrendered(entries).exists()
            return retry_page(request, notification.app_id, touches, uses, has_unrendered, back)
        with errors_as_messages(request):
            count = retrying.retry_notification(
                notification,
                latest_template=bool(request.POST.get("latest_template")),
                only=row_id(given) if given else None,
            )
            report_retry(request, count, retrying.template_uses(notification, codes))
        return redirect(back)


def recall_in_words(counts: Counts) -> str:
    text = gettext(
        "Inbox copies to hide: %(copies)s. Messages to stop: %(waiting)s. "
        "Sent already, and beyond recall: %(sent)s."
    )
    return text % {
        "copies": f"{counts.inbox:,}",
        "waiting": f"{counts.pending + counts.failed:,}",
        "sent": f"{counts.sent + counts.delivered + counts.sent_unconfirmed:,}",
    }


def use_in_words(app_id: int, use: TemplateUse) -> str:
    name: Any = use.template
    waiting = ""
    if template := Template.objects.filter(app=app_id, code=use.template).first():
        url = reverse("admin:templates_template_change", args=[template.pk])
        name = format_html('<a class="text-link underline" href="{}">{}</a>', url, name)
        if template.active_version and template.version > template.active_version:
            words = gettext("Version %(version)s waits to be published.")
            link = ' <a class="text-link underline" href="{}">{}</a>'
            waiting = format_html(link, url, words % {"version": template.version})
    if use.active_version is None:
        text = gettext("{name}: version {version} is in use. It has no active version now.")
    elif waiting and not use.is_outdated:
        text = gettext("{name}: version {version} is in use.")
    elif not use.is_outdated:
        text = gettext("{name}: version {version} is in use, and its text has not changed since.")
    elif use.version == use.active_version:
        text = gettext(
            "{name}: version {version} is in use. A partial or layout has changed since."
        )
    else:
        text = gettext("{name}: version {version} is in use. The template is now at version {now}.")
    said = format_html(text, name=name, version=use.version or "?", now=use.active_version)
    return format_html("{}{}", said, waiting)


def retry_page(
    request: HttpRequest,
    app_id: int,
    touches: Sequence[Any],
    uses: Sequence[TemplateUse],
    has_unrendered: bool,
    back: str,
) -> TemplateResponse:
    """Posts `confirmed`, and `latest_template` if there is a newer one and it is chosen."""
    context = {
        "title": _("Retry failed"),
        "question": _("Try again for those who did not get it?"),
        "touches": touches,
        "uses": [use_in_words(app_id, use) for use in uses],
        "is_outdated": any(use.is_outdated for use in uses),
        "has_unrendered": has_unrendered,
        "back": back,
    }
    template = "admin/sending/retry.html"
    return TemplateResponse(request, template, admin.site.each_context(request) | context)


def report_retry(request: HttpRequest, count: int, uses: Sequence[TemplateUse]) -> None:
    if not count:
        text = gettext(
            "Nothing was retried: what is left has expired, may have gone out, was turned off by "
            "its recipient, or is on the suppression list."
        )
        messages.warning(request, text)
        return
    version = gettext("It uses version %(version)s of %(name)s.")
    parts = [gettext("Being tried again: %(count)s.") % {"count": f"{count:,}"}]
    parts += (version % {"name": use.template, "version": use.version or "?"} for use in uses)
    messages.success(request, " ".join(parts))


def _prepare(notifications: list[Any]) -> None:
    """A page's statuses and titles, for a fixed number of queries."""
    titles, captured = titles_of(notifications), captured_counts(notifications)
    for notification, shown in zip(notifications, present(notifications), strict=True):
        notification.shown, notification.shown_title = shown, titles[notification.pk]
        notification.captured = captured[notification.pk]
        is_captured = notification.captured and shown.status in ("sent", "read")
        notification.shown_status = "captured" if is_captured else shown.status
