"""The time zone of the console's pages: the one that the user chose, or else their browser's."""

from collections.abc import Callable

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminSelectWidget

from core.locales import zone_names

BROWSER_COOKIE = "browser_zone"  # Set by `zone.js`.
CHOSEN_COOKIE = "chosen_zone"


class TimeZoneMiddleware:
    """Only for the console. The API and the workers stay in UTC."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith("/admin/"):
            return self.get_response(request)
        given = (request.COOKIES.get(name) for name in (CHOSEN_COOKIE, BROWSER_COOKIE))
        with timezone.override(next((z for z in given if z and z in zone_names()), "UTC")):
            return self.get_response(request)


def _choices() -> list[tuple[str, str]]:
    named = [(name, name.replace("_", " ")) for name in sorted(zone_names())]
    return [("", gettext("The same as my browser")), *named]


class ZoneForm(forms.Form):
    zone = forms.ChoiceField(
        label=_("Show times in"), choices=_choices, required=False, widget=UnfoldAdminSelectWidget
    )


def choose_zone(request: HttpRequest) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = ZoneForm(data, initial={"zone": request.COOKIES.get(CHOSEN_COOKIE)})
    if not form.is_valid():
        context = admin.site.each_context(request) | {"title": _("Time zone"), "form": form}
        return render(request, "console/time_zone.html", context)
    response = redirect(request.path)
    zone = form.cleaned_data["zone"]
    response.set_cookie(
        CHOSEN_COOKIE, zone, settings.LANGUAGE_COOKIE_AGE, path="/admin/", samesite="Lax"
    )
    messages.success(request, _("The time zone is saved for this browser."))
    return response
