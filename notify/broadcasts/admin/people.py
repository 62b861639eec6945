"""The page that lists what became of each of a broadcast's people."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core.admin.base import as_link
from core.admin.jobs import Table
from core.schemas import parse
from core.validation.plain_data import check_plain_data
from core.vocabulary import Channel
from notify.broadcasts.admin.causes import cause_in_words, people_url
from notify.broadcasts.models import Broadcast
from notify.broadcasts.outcomes import Outcome, OutcomeOut, OutcomeQuery, list_outcomes
from outbox.queue.states import Reason, Status

PAGE_SIZE = 50


def query_of(request: HttpRequest) -> OutcomeQuery:
    given = {name: request.GET.get(name) or None for name in ("outcome", "page_token")}
    check_plain_data(given)
    return parse(OutcomeQuery, {k: v for k, v in given.items() if v} | {"page_size": PAGE_SIZE})


def people_context(job: Broadcast, query: OutcomeQuery) -> dict[str, Any]:
    page, chosen = list_outcomes(job, query), query.outcome or ""
    headers = [_("recipient"), _("email"), _("outcome"), _("reason"), _("Delivery")]
    choices = [("", _("All")), *reversed(Outcome.choices)]

    def url(view: str, **more: str) -> str:
        name = f"admin:broadcasts_broadcast_{view}"
        return reverse(name, args=[job.pk], query={"outcome": chosen, **more})

    return {
        "title": job,
        "original": job,
        "tabs": [(label, people_url(job, value), value == chosen) for value, label in choices],
        "table": Table("", headers, [_row(job, item) for item in page.items]),
        "next": page.next_page_token and url("people", page_token=page.next_page_token),
        "download": url("download"),
    }


def _row(job: Broadcast, item: OutcomeOut) -> list[Any]:
    who: Any = _("Erased")
    if item.recipient:
        query = {"notification": job.notification_id, "recipient": item.recipient}
        who = as_link(reverse("admin:explain", query=query), item.name or item.recipient)
    delivery = ", ".join(
        f"{Channel(each.channel).label}: "
        f"{(Reason.CAPTURED if each.reason == Reason.CAPTURED else Status(each.status)).label}"
        for each in item.entries
    )
    cause = cause_in_words(item.reason, item.detail)
    return [who, item.email or "", Outcome(item.outcome).label, cause, delivery]
