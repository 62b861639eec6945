"""Passes the operator's requests on to Flower."""

import base64
import contextlib
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.admin.views.decorators import staff_member_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from config.flower.server import credentials

TIMEOUT_SECONDS = 30  # Under `notify up`, the first request waits for Flower to start.
# The operator's cookies stay here. Flower needs the last three to refuse a cross-site write.
REQUEST_HEADERS = ("Accept", "Content-Type", "If-None-Match", "Host", "Origin", "Sec-Fetch-Site")
RESPONSE_HEADERS = ("Content-Type", "ETag", "Location")


@csrf_exempt  # Flower's pages do not carry Django's token.
@staff_member_required
def flower(request: HttpRequest) -> HttpResponse:
    if not getattr(request.user, "is_superuser", False):
        raise PermissionDenied
    if not settings.NOTIFY.flower_url:
        return _unavailable(_("Set NOTIFY_FLOWER_URL to the address of `notify flower`."))
    try:
        return _forward(request)
    except (OSError, HTTPException):
        return _unavailable(_("Flower does not answer. Is `notify flower` running?"))


def _forward(request: HttpRequest) -> HttpResponse:
    target = urlsplit(settings.NOTIFY.flower_url)
    headers = {name: request.headers[name] for name in REQUEST_HEADERS if name in request.headers}
    login = base64.b64encode(credentials(settings.NOTIFY.secret_key).encode()).decode()
    headers["Authorization"] = f"Basic {login}"
    connect = HTTPSConnection if target.scheme == "https" else HTTPConnection
    with contextlib.closing(connect(target.netloc, timeout=TIMEOUT_SECONDS)) as connection:
        method = request.method or "GET"
        connection.request(method, request.get_full_path(), request.body or None, headers)
        answer = connection.getresponse()
        passed = {name: value for name in RESPONSE_HEADERS if (value := answer.getheader(name))}
        passed["Cache-Control"] = "private, no-cache"
        return HttpResponse(answer.read(), status=answer.status, headers=passed)


def _unavailable(reason: str) -> HttpResponse:
    return HttpResponse(reason, "text/plain; charset=utf-8", status=503)
