"""Renders a hosted page in its reader's language, whatever the console's is."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from core.languages.catalogue import Strings, accepted, strings_for
from core.models import App


def browser_languages(request: HttpRequest) -> list[str]:
    return accepted(request.headers.get("Accept-Language", ""))


def page_strings(request: HttpRequest, app: App | None = None, locale: str = "") -> Strings:
    """By the browser's languages, else by `locale`, which is the recipient's, else the app's."""
    wanted = [*browser_languages(request), locale, app.locale if app else ""]
    return strings_for(wanted, app.strings if app else None)


def render_page(
    template: str, strings: Strings, context: Mapping[str, Any] | None = None, status: int = 200
) -> HttpResponse:
    html = render_to_string(template, {**(context or {}), "strings": strings})
    return HttpResponse(html, status=status, headers={"Content-Language": strings.language})
