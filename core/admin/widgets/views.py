"""What the elements ask the server for: a picker's options, and the texts of scripts."""

from typing import Any

from django.db import OperationalError
from django.http import Http404, HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from django.views.i18n import JSONCatalog
from psycopg.errors import QueryCanceled

from core.admin.access import require_role
from core.admin.widgets.fields import MAX_PICKED
from core.admin.widgets.sources import MAX_OPTIONS, SOURCES
from core.db.sql import time_limit
from core.vocabulary import Role

SEARCH_SECONDS = 3
MAX_SEARCH_LENGTH = 320


class Texts(JSONCatalog):
    domain = "django"


def asked_app(request: HttpRequest) -> int:
    """The `app` in the query string, which the operator must be allowed to see."""
    given = request.GET.get("app", "")
    app_id = int(given) if given.isdecimal() and len(given) < 19 else 0
    require_role(request, app_id, Role.VIEWER)
    return app_id


def options(request: HttpRequest, kind: str) -> JsonResponse:
    """Those that hold the text `q`, or those with the posted values."""
    if (source := SOURCES.get(kind)) is None:
        raise Http404
    app_id = asked_app(request)
    text = request.GET.get("q", "").replace("\0", "").strip()[:MAX_SEARCH_LENGTH]
    values = [each for each in request.POST.getlist("value")[:MAX_PICKED] if "\0" not in each]
    try:
        with time_limit(SEARCH_SECONDS):
            if values:
                return _answer(source.named(app_id, values), has_more=False)
            found = source.find(app_id, text, MAX_OPTIONS + 1)
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        return JsonResponse({"error": _("The search took too long. Type more of it.")}, status=503)
    return _answer(found[:MAX_OPTIONS], has_more=len(found) > MAX_OPTIONS)


def _answer(found: list[Any], has_more: bool) -> JsonResponse:
    return JsonResponse({"options": [each._asdict() for each in found], "has_more": has_more})
