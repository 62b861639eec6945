"""Dead letters by cause. A whole group is retried, deleted or exported at once."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Sum
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.admin.access import app_ids_for
from core.admin.base import ReadOnlyAdmin, errors_as_messages
from core.models import App
from core.schemas import parse
from core.vocabulary import Channel
from outbox.admin.entries import reason_in_words
from outbox.admin.entry_list import chosen_apps, filters_in
from outbox.admin.repairs import MAY_DOUBLE, run_repair
from outbox.api.schemas import MAX_EXPORT_ROWS, ExportQuery, Selection
from outbox.models import DeadLetter
from outbox.operations.export import export_dead
from outbox.operations.repair import DELETE_DEAD, RETRY_DEAD
from outbox.queue.states import Reason, Status
from outbox.stats.counts import all_time

MAX_GROUPS = 200
CAUSE = ("app", "channel", "reason", "error_class")
REPAIRS = {"retry": RETRY_DEAD, "delete": DELETE_DEAD}


@admin.register(DeadLetter)
class DeadLetterAdmin(ReadOnlyAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", self.changelist_view, "changelist"),
            self.route("repair/", require_POST(self.repair_view), "repair"),
            self.route("export/", self.export_view, "export"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        apps = {app.pk: app for app in chosen_apps(request)}
        dead = all_time().filter(app__in=apps, status=Status.DEAD)
        counted = dead.values(*CAUSE).annotate(count=Sum("listed")).filter(count__gt=0)
        groups = [
            {
                "query": urlencode({name: group[name] for name in CAUSE}),
                "count": group["count"],
                "app": apps[group["app"]],
                "channel": Channel(group["channel"]).label,
                "reason": reason_in_words(group["reason"]),
                "error": group["error_class"],
                "may_repair": group["app"] in app_ids_for(request, self.write_role),
            }
            for group in counted.order_by("-count", "error_class")[:MAX_GROUPS]
        ]
        context = {"opts": self.opts, "title": _("Dead letters"), "groups": groups}
        template = "admin/outbox/dead_letters.html"
        return TemplateResponse(request, template, self.admin_site.each_context(request) | context)

    def repair_view(self, request: HttpRequest) -> HttpResponse:
        app = _app_of(request)
        if (repair := REPAIRS.get(request.POST.get("verb", ""))) is None:
            raise Http404
        with errors_as_messages(request):
            group = parse(Selection, {"filter": filters_in(request.GET)})
            cause = [reason_in_words(request.GET.get("reason")), request.GET.get("error_class")]
            notes: list[Any] = [each for each in cause if each]
            if repair is RETRY_DEAD and request.GET.get("reason") == Reason.UNCONFIRMED:
                notes.append(MAY_DOUBLE)
            if page := run_repair(request, repair, [(app, group)], notes):
                return page
        return redirect(self.url_of("changelist"))

    def export_view(self, request: HttpRequest) -> HttpResponseBase:
        with errors_as_messages(request):
            whole = filters_in(request.GET) | {"format": "csv", "limit": MAX_EXPORT_ROWS}
            return export_dead(_app_of(request), parse(ExportQuery, whole))
        return redirect(self.url_of("changelist"))


def _app_of(request: HttpRequest) -> App:
    if not (request.GET.get("app") and (apps := chosen_apps(request))):
        raise PermissionDenied
    return apps[0]
