from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from core.audit import acting_as


class OperatorMiddleware:
    """Names the operator in the audit log, for whatever an admin page changes."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith("/admin/") and request.user.is_authenticated:
            with acting_as(f"user:{request.user.get_username()}"):
                return self.get_response(request)
        return self.get_response(request)
