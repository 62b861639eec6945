"""The admin site: the console's own pages, and the frame around all others.

Admin modules register with this site as they load, so what needs them is imported late.
"""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST
from django.views.i18n import set_language
from unfold.sites import UnfoldAdminSite

from core.vocabulary import Delivery


class ConsoleSite(UnfoldAdminSite):
    def get_urls(self) -> list[Any]:
        # Django's "view on site" looks up a row of any table by its key, whoever asks.
        return [url for url in super().get_urls() if getattr(url, "name", "") != "view_on_site"]

    def extra_urls(self) -> list[URLPattern]:
        from notify.console.dashboard.views import pause_or_resume
        from notify.console.explain.views import explain_page
        from notify.console.template_test import test_view
        from notify.console.time_zones import choose_zone
        from notify.console.widget_urls import widget_urls

        pause_view = self.admin_view(require_POST(pause_or_resume))
        return [
            path("explain/", self.admin_view(explain_page), name="explain"),
            path("steer/<int:app_id>/", pause_view, name="steer"),
            path(
                "templates/template/send-test/",
                self.admin_view(test_view),
                name="templates_template_send_test",
            ),
            *widget_urls(self),
            path("time-zone/", self.admin_view(choose_zone), name="time_zone"),
            path("language/", self.admin_view(require_POST(set_language)), name="language"),
        ]

    def index(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        from notify.console.dashboard.views import dashboard

        return dashboard(request)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        # Django would check four permissions of every model for a menu that no page shows.
        return []

    def app_index(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # Django's apps are how the code is divided, which means nothing to an operator.
        return redirect("admin:index")

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        from notify.signin.views.logins import login

        return login(request)

    def extra_context(self, context: dict[str, Any], request: HttpRequest) -> dict[str, Any]:
        from core.admin.access import apps_for
        from notify.console import navigation

        if not self.has_permission(request):
            return context
        capturing = apps_for(request).filter(delivery=Delivery.CAPTURE)
        return context | {
            "sidebar_navigation": navigation.sidebar(request, self._registry),
            "account_links": navigation.account_links(request),
            "tab_list": navigation.tabs(request, self._registry),
            "capture": {
                "is_everywhere": settings.NOTIFY.delivery == "capture",
                "apps": capturing.values_list("code", flat=True),
                "exceptions": settings.NOTIFY.deliver_only_to,
            },
        }
