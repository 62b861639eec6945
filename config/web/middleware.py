"""Middleware for pages. API calls, hooks and images have no session or language, and skip it."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponseBase
from django.middleware.locale import LocaleMiddleware
from django.utils import translation
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject

from core.audit import acting_as
from core.validation import asset_urls
from notify.signin.sessions import current_user


class PagesOnly(MiddlewareMixin):
    def __call__(self, request: HttpRequest) -> Any:
        if request.path_info.startswith(("/api/v1/", "/hooks/", asset_urls.PREFIX)):
            return self.get_response(request)
        return super().__call__(request)


class PageSessions(PagesOnly, SessionMiddleware):
    pass


class PageLogins(PagesOnly, AuthenticationMiddleware):
    def process_request(self, request: Any) -> None:
        request.user = SimpleLazyObject(lambda: current_user(request))


class PageMessages(PagesOnly, MessageMiddleware):
    pass


class PageLanguage(PagesOnly, LocaleMiddleware):
    def process_response(self, request: HttpRequest, response: Any) -> Any:
        response = super().process_response(request, response)
        translation.deactivate()  # Or this thread's next API call would use the page's language.
        return response


class OperatorMiddleware:
    """Names the operator in the audit log, for whatever an admin page changes."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith("/admin/") and request.user.is_authenticated:
            with acting_as(f"user:{request.user.get_username()}"):
                return self.get_response(request)
        return self.get_response(request)
