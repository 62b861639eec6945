"""What the sign-in views share: their frame, and what follows the first step."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from notify.signin import sessions, totp
from notify.signin.forms import seconds_to_wait


def page(
    request: HttpRequest, template: str, title: Any, status: int = 200, **context: Any
) -> HttpResponse:
    request.current_app = admin.site.name
    context = admin.site.each_context(request) | context | {"title": title}
    response = TemplateResponse(request, f"signin/{template}.html", context, status=status)
    if (form := context.get("form")) and (seconds := seconds_to_wait(form)):
        response.status_code, response["Retry-After"] = 429, seconds
    return response


def notice(request: HttpRequest, title: Any, text: Any, status: int = 200) -> HttpResponse:
    return page(request, "outside", title, status, text=text)


def next_url(request: HttpRequest) -> str:
    """Where the visitor was going, if that is a page of ours."""
    url = request.POST.get("next") or request.GET.get("next", "")
    is_ours = url_has_allowed_host_and_scheme(url, {request.get_host()}, request.is_secure())
    return url if is_ours and "/" in url else reverse("admin:index")


def after_first_step(request: HttpRequest, pending: sessions.Pending) -> HttpResponse:
    if totp.has_authenticator(pending.user) or sessions.is_code_required(pending.method):
        sessions.hold(request, pending)
        return redirect("signin:code")
    sessions.begin(request, pending.user, pending.method)
    return redirect(pending.next_url)
