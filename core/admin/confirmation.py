"""A page that says what an action touches, and repeats the request once she agrees."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

CANNOT_BE_UNDONE = _("This cannot be undone.")


def is_confirmed(request: HttpRequest) -> bool:
    return request.POST.get("confirmed") == "yes"


def confirm(
    request: HttpRequest,
    question: Any,
    *,
    button: Any,
    touches: Iterable[Any] = (),
    back: str = "",
    note: Any = CANNOT_BE_UNDONE,
    is_dangerous: bool = True,
) -> TemplateResponse | None:
    """The page to answer with, or None if this request is her answer to it."""
    if is_confirmed(request):
        return None
    posted = [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name not in ("csrfmiddlewaretoken", "confirmed")
    ]
    context = admin.site.each_context(request) | {
        "title": question,
        "touches": list(touches),
        "note": note,
        "button": button,
        "is_dangerous": is_dangerous,
        "posted": posted,
        "back": back or previous_page(request),
    }
    return TemplateResponse(request, "admin/confirm.html", context)


def previous_page(request: HttpRequest) -> str:
    came_from = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(came_from, {request.get_host()})
    return came_from if is_ours else reverse("admin:index")
