"""One page that answers "Why didn't she get it?", with the steps of the `explain` route."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core.admin.access import app_ids_for
from core.admin.base import errors_as_messages
from core.api.paths import row_id
from core.errors import Invalid
from core.models import Notification
from core.validation.plain_data import check_plain_data
from core.vocabulary import Channel
from notify.console.explain.previews import previews_of
from notify.console.explain.search import MAX_CASES, Case, Found, cases_of, events_for, find
from notify.explain.schemas import Step
from notify.explain.timeline import explain, traces_of
from notify.sending.selectors import titles_of
from outbox.operations.filters import reading
from outbox.operations.suppressed import listings_of
from outbox.queue.states import Reason
from outbox.vocabulary import AttemptOutcome

MAX_TERM_LENGTH = 2048
# The colour of each step, named by the status that has it.
TONES = {
    **dict.fromkeys(("shown", "sent"), "sent"),
    **dict.fromkeys(("delivered", "seen", "read", "opened", "clicked"), "delivered"),
    **dict.fromkeys(("deferred", "pending", "paused"), "pending"),
    **dict.fromkeys(("failed", "sent_unconfirmed", "suppressed", "skipped"), "failed"),
    "captured": "captured",
    **dict.fromkeys(("dead", "cancelled", "recalled"), "dead"),
}


def explain_page(request: HttpRequest) -> HttpResponse:
    context = admin.site.each_context(request)
    term = request.GET.get("q", "").strip()
    context |= {"title": _("Why didn't she get it?"), "term": term, "limit": MAX_CASES}
    with errors_as_messages(request):
        check_plain_data(request.GET.dict())
        if len(term) > MAX_TERM_LENGTH:
            raise Invalid.field("q", f"At most {MAX_TERM_LENGTH} characters.")
        context |= _answer(request, term)
    return TemplateResponse(request, "console/explain.html", context)


def _answer(request: HttpRequest, term: str) -> dict[str, Any]:
    app_ids = app_ids_for(request)
    visible = Notification.objects.filter(app__in=app_ids, deleted_at=None).select_related("app")
    with reading():
        found = find(app_ids, term) if term else Found([], [], [])
        events = events_for(app_ids, term) if term else []
    cases, chosen = found.cases, None
    others = {"events": events, "former_holders": found.former_holders}
    if wanted := request.GET.get("notification"):
        notification = get_object_or_404(visible, pk=row_id(wanted))
        who = request.GET.get("recipient")
        chosen = cases_of(notification)[0] if who is None else Case(notification.pk, who.strip())
        cases = cases or cases_of(notification)
        cases = cases if chosen in cases else [chosen, *cases]
    notifications = visible.in_bulk([case.notification_id for case in cases])
    if not (cases := [case for case in cases if case.notification_id in notifications]):
        return others | {"people": found.people, "has_no_match": bool(term)}
    chosen, titles = chosen or cases[0], titles_of(list(notifications.values()))
    rows = [
        {
            "notification": notifications[case.notification_id],
            "title": titles[case.notification_id],
            "who": case.who,
            "url": _url(case, term),
            "is_chosen": case == chosen,
        }
        for case in cases
    ]
    story = _story(notifications[chosen.notification_id], chosen.who)
    return others | {"cases": rows, "case": rows[cases.index(chosen)] | story}


def _story(notification: Notification, who: str) -> dict[str, Any]:
    traces = traces_of(notification, who or None)
    steps = [
        {"step": step, "tone": _tone(step), "channel": step.channel and Channel(step.channel).label}
        for step in explain(notification, who or None).steps
    ]
    stopped = traces.entries.filter(reason=Reason.SUPPRESSION_LIST)[:MAX_CASES]
    listings = listings_of(notification.app, stopped).values()
    return {
        "listings": list({row.pk: row for rows in listings for row in rows}.values()),
        "person": traces.person,
        "steps": steps,
        # Each channel's state: its last step that says more than "routed".
        "verdicts": list({each["channel"]: each for each in steps if each["tone"]}.values()),
        "previews": list(previews_of(notification, traces.entries, traces.copies)),
    }


def _tone(step: Step) -> str:
    if step.event == "attempt":
        return "" if step.reason == AttemptOutcome.ACCEPTED else "failed"
    return TONES.get(step.event, "")


def _url(case: Case, term: str) -> str:
    query = {"q": term, "notification": case.notification_id, "recipient": case.who}
    return reverse("admin:explain", query=query, fragment="story")
