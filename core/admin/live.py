"""The server's side of a page that keeps itself current; see `admin/live.html`."""

from typing import Any

from django.http import HttpRequest


def is_refresh(request: HttpRequest) -> bool:
    return "X-Refresh" in request.headers


def live_context(request: HttpRequest) -> dict[str, Any]:
    """A refresh shows no messages, and so must leave them for the page that will."""
    return {"is_refresh": True, "messages": ()} if is_refresh(request) else {}
