"""Error pages: in the console's frame for its users, and in their own language for the public."""

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views import defaults

from core.languages.pages import page_strings, render_page

_NOT_PUBLIC = ("/admin/", "/flower/", "/api/")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_public(request):
        return _public_page(request, 403, "error_forbidden")
    advice = _("Your role does not allow this. The operator of this Notify can give you another.")
    return _page(request, 403, _("Not allowed"), advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_public(request):
        return _public_page(request, 404, "error_not_found")
    advice = _("There is no page at this address. It may have been deleted, or mistyped.")
    return _page(request, 404, _("Not found"), advice)


def refused_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """In place of Django's CSRF page, which does not know the usual cause."""
    if _is_public(request):
        return _public_page(request, 403, "error_forbidden")
    advice = _(
        "The form was refused. Go back, reload the page and try again. If it happens again, open "
        "Notify at %(url)s, or set NOTIFY_PUBLIC_URL to the address that your browser shows."
    ) % {"url": settings.NOTIFY.public_url}
    return _page(request, 403, _("Not allowed"), advice, reason)


def server_error(request: HttpRequest) -> HttpResponse:
    if _is_public(request):
        return _public_page(request, 500, "error_server")
    return defaults.server_error(request)


def _is_public(request: HttpRequest) -> bool:
    return not request.path.startswith(_NOT_PUBLIC)


def _public_page(request: HttpRequest, status: int, key: str) -> HttpResponse:
    strings = page_strings(request)
    context = {"title": strings.say(key), "lines": [strings.say(f"{key}_hint")]}
    return render_page("console/public_error.html", strings, context, status)


def _page(request: HttpRequest, status: int, title: str, *lines: str) -> HttpResponse:
    context = {"title": title, "lines": lines, "is_console": request.path.startswith("/admin/")}
    if context["is_console"] and hasattr(request, "user") and admin.site.has_permission(request):
        context = admin.site.each_context(request) | context
        return render(request, "console/error.html", context, status=status)
    return render(request, "console/public_error.html", context, status=status)
