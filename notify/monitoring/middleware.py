"""Counts, times and traces each HTTP request, by its route and never by its path."""

import logging
import re
import time
from collections.abc import Callable
from functools import cache

from django.http import HttpRequest, HttpResponseBase

from core import metrics, tracing

METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
UNMATCHED = "unmatched"
PROBES = frozenset({"/healthz", "/readyz", "/metrics"})

logger = logging.getLogger(__name__)


class MeasureRequests:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        parent = request.META.get("HTTP_TRACEPARENT")
        if not (parent or tracing.is_on()) or request.path_info in PROBES:
            return self._measure(request)
        with tracing.Span("HTTP", "server", parent) as span:
            response = self._measure(request)
            if span.is_recorded:
                _describe(span, request, response)
            return response

    def _measure(self, request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = self.get_response(request)
        seconds = time.perf_counter() - started
        method, route = method_label(request.method), route_of(request)
        metrics.http_requests.add(method, route, str(response.status_code))
        metrics.http_seconds.observe(seconds, method, route)
        logger.debug("%s %s: %d in %.1f ms", method, route, response.status_code, seconds * 1000)
        return response


def method_label(method: str | None) -> str:
    return method if method in METHODS else "other"


def route_of(request: HttpRequest) -> str:
    return _route_label(request.resolver_match.route) if request.resolver_match else UNMATCHED


@cache
def _route_label(pattern: str) -> str:
    if pattern.startswith("admin/"):
        return "/admin/"
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", pattern.removeprefix("^"))


def _describe(span: tracing.Span, request: HttpRequest, response: HttpResponseBase) -> None:
    method, route, status = method_label(request.method), route_of(request), response.status_code
    span.describe(
        {"http.request.method": method, "http.route": route, "http.response.status_code": status},
        name=f"{method} {route}",
    )
    if status >= 500:
        span.fail(str(status))
