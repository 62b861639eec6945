import random
import re
from collections.abc import Callable
from contextvars import ContextVar

from django.http import HttpRequest, HttpResponseBase

request_id: ContextVar[str] = ContextVar("request_id", default="")

_USABLE_ID = re.compile(r"[!-~]{1,128}")


def usable_request_id(given: str) -> str:
    return given if _USABLE_ID.fullmatch(given) else random.randbytes(12).hex()


class RequestMiddleware:
    """Gives each request an id, and lets an API path end in a slash."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith("/api/") and request.path_info != "/api/":
            request.path_info = request.path_info.removesuffix("/")
        token = request_id.set(usable_request_id(request.META.get("HTTP_X_REQUEST_ID", "")))
        try:
            response = self.get_response(request)
            response["X-Request-ID"] = request_id.get()
            return response
        finally:
            request_id.reset(token)
