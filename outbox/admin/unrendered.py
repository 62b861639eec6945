"""Leads from entries that could not be rendered to the page that offers a newer template."""

from typing import Any

from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext

from core.api.paths import row_id
from core.models import App
from outbox.api.schemas import Selection
from outbox.operations.filters import EntryFilter, Matching, listed, reading
from outbox.queue.states import Reason, Status

MAX_EXAMINED, MAX_LINKED = 1000, 5


def template_choice_url(notification_id: int, **query: Any) -> str:
    return reverse("admin:core_notification_retry", args=[notification_id], query=query)


def template_warnings(app: App, selection: Selection) -> list[str]:
    """A plain retry keeps the version that failed."""
    with reading():
        if selection.ids:
            chosen = listed().filter(app=app, pk__in=[row_id(text) for text in selection.ids])
        else:
            chosen = Matching([app], selection.filter or EntryFilter()).entries()
        failed = chosen.filter(status=Status.DEAD, reason=Reason.RENDER_ERROR)
        ids = set(failed.values_list("notification", flat=True)[:MAX_EXAMINED]) - {None}
    text = gettext("Notification %(id)s could not be rendered, and keeps its template version.")
    line, offer = '{} <a class="text-link underline" href="{}">{}</a>', gettext("Choose a version")
    return [
        format_html(line, text % {"id": pk}, template_choice_url(pk), offer)
        for pk in sorted(ids)[:MAX_LINKED]
    ]
