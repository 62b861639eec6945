"""The pages for 403 and 404. Someone who is signed in gets them inside the console's frame."""

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = _("Your role does not allow this. The operator of this Notify can give you another.")
    return _page(request, 403, _("Not allowed"), advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = _("There is no page at this address. It may have been deleted, or mistyped.")
    return _page(request, 404, _("Not found"), advice)


def refused_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """In place of Django's CSRF page, which does not know the usual cause."""
    advice = _(
        "The form was refused. Go back, reload the page and try again. If it happens again, open "
        "Notify at %(url)s, or set NOTIFY_PUBLIC_URL to the address that your browser shows."
    ) % {"url": settings.NOTIFY.public_url}
    return _page(request, 403, _("Not allowed"), advice, reason)


def _page(request: HttpRequest, status: int, title: str, *lines: str) -> HttpResponse:
    context = {"title": title, "lines": lines, "is_console": request.path.startswith("/admin/")}
    if context["is_console"] and hasattr(request, "user") and admin.site.has_permission(request):
        context = admin.site.each_context(request) | context
        return render(request, "console/error.html", context, status=status)
    return render(request, "console/public_error.html", context, status=status)
