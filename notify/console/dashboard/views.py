from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from channels.accounts.selectors import accounts_of, sender_for
from core.admin.access import app_ids_for, apps_for, require_role
from core.admin.base import errors_as_messages
from core.admin.live import is_refresh, live_context
from core.db.sql import database_now
from core.errors import NotifyError
from core.models import App, Notification
from core.schemas import parse
from core.vocabulary import Channel, Role
from notify.console.dashboard import now
from notify.console.dashboard.chart import chart_of
from notify.console.dashboard.outcomes import LATENCY_SAMPLE, PERCENTILES, Outcomes
from notify.console.dashboard.periods import DEFAULT_PERIOD, PERIODS, Period
from outbox.api.schemas import PauseScope
from outbox.operations import controls
from outbox.operations.filters import reading

LAST_APP = "dashboard_app"
REFRESH_SECONDS = 15


def dashboard(request: HttpRequest) -> HttpResponse:
    context = admin.site.each_context(request) | live_context(request)
    context |= {"own_url": request.path, "refresh_seconds": REFRESH_SECONDS}
    apps = list(apps_for(request))
    context |= {"title": _("Dashboard"), "apps": apps, "processes": now.processes()}
    if app := _chosen_app(request, apps):
        period = _chosen_period(request)
        context |= {
            "app": app,
            "period": period,
            "own_url": _url_of(app, period),
            "steer_url": reverse("admin:steer", args=[app.pk], query={"period": period.code}),
            "may_edit": app.pk in app_ids_for(request, Role.EDITOR),
            "may_manage": app.pk in app_ids_for(request, Role.MANAGER),
        }
        if Notification.objects.filter(app=app).order_by("app", "pk").first():
            try:
                with reading():
                    context |= _stats(app, period)
            except NotifyError as error:
                if is_refresh(request):  # The figures on the page are better than none.
                    return HttpResponse(status=503)
                messages.error(request, error.message)
            return TemplateResponse(request, "console/dashboard.html", context)
        context |= _first_steps(app)
    return TemplateResponse(request, "console/first_steps.html", context)


def pause_or_resume(request: HttpRequest, app_id: int) -> HttpResponse:
    """Pause or resume one channel, or the whole app."""
    require_role(request, app_id, Role.EDITOR)
    app = App.objects.get(pk=app_id)
    with errors_as_messages(request):
        scope = parse(PauseScope, {"channel": request.POST.get("channel") or None})
        if "resume" in request.POST:
            controls.resume(app, scope, keep_narrower=True)
            is_held = now.is_wholly_paused(app)
            text = _("%(name)s is resumed, but the whole app is still paused.")
            text = text if is_held else _("%(name)s is resumed. What waited goes out now.")
        else:
            controls.pause(app, scope)
            text = _("%(name)s is paused. Messages are accepted, and wait.")
        name = Channel(scope.channel).label if scope.channel else app.name or app.code
        messages.success(request, text % {"name": name})
    return redirect(_url_of(app, _chosen_period(request)))


def _url_of(app: App, period: Period) -> str:
    return reverse("admin:index", query={"app": app.pk, "period": period.code})


def _chosen_period(request: HttpRequest) -> Period:
    return PERIODS.get(request.GET.get("period", ""), DEFAULT_PERIOD)


def _chosen_app(request: HttpRequest, apps: list[App]) -> App | None:
    by_id = {str(app.pk): app for app in apps}
    if chosen := request.GET.get("app"):
        if chosen not in by_id:
            raise Http404
        if request.session.get(LAST_APP) != chosen:
            request.session[LAST_APP] = chosen
    return by_id.get(request.session.get(LAST_APP, "")) or _latest_sender(apps)


def _latest_sender(apps: list[App]) -> App | None:
    latest = Notification.objects.order_by("-pk").values_list("app", flat=True).first()
    return next((app for app in apps if app.pk == latest), apps[0] if apps else None)


def _stats(app: App, period: Period) -> dict[str, Any]:
    moment = database_now()
    start = period.start(moment)
    outcomes = Outcomes(app, start)
    return {
        "periods": PERIODS.values(),
        "chart": chart_of(app, period, start),
        "captured": outcomes.captured,
        "undecided": now.undecided_channels(app),
        "unserved": now.unserved_channels(app),
        "totals": outcomes.totals,
        "funnel": outcomes.funnel,
        "reasons": outcomes.reasons,
        "errors": outcomes.errors,
        "latencies": outcomes.latencies,
        "latency_sample": LATENCY_SAMPLE,
        "percentiles": PERCENTILES,
        "queues": now.queues_of(app, moment),
        "is_paused": now.is_wholly_paused(app),
        "dead_letters": now.dead_letters_of(app),
        "accounts": now.accounts_with_health(app),
        "broadcasts": now.broadcasts_under_way(app),
    }


def _first_steps(app: App) -> dict[str, Any]:
    accounts = accounts_of(app).values()
    return {
        "has_key": app.keys.exists(),
        "has_account": any(not sender_for(account).provider.captures for account in accounts),
        "public_url": settings.NOTIFY.public_url,
    }
