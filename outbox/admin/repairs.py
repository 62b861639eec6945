"""Runs the API's repairs for an admin page: asks first, and reports what they did."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.admin.base import errors_as_messages
from core.admin.confirmation import confirm, is_confirmed
from core.models import App
from outbox.admin.unrendered import template_warnings
from outbox.api.schemas import Selection
from outbox.operations.repair import Repair, Result, repair_many

REPORTS = {
    "retry": _("Retried: %(done)d. Left alone: %(skipped)d."),
    "replay": _("Replayed: %(done)d. Left alone: %(skipped)d."),
    "cancel": _("Cancelled: %(done)d. Left alone: %(skipped)d."),
    "delete": _("Deleted: %(done)d. Left alone: %(skipped)d."),
}
WHY_LEFT = {
    "retry": _(
        "An entry is left alone if it has not failed, may have gone out, has expired, was "
        "withdrawn or erased, or its address is on the suppression list."
    ),
    "replay": _(
        "An entry is left alone if it is no webhook that was sent, has expired, was withdrawn or "
        "erased, or its address is on the suppression list."
    ),
    "cancel": _("An entry is left alone if it has ended already, or is being sent right now."),
    "delete": _("An entry is left alone if it is not a dead letter."),
}


class Wording(NamedTuple):
    question: Any
    button: Any
    effect: Any
    done: Any  # Of one entry.


WORDINGS = {
    "retry": Wording(
        _("Retry these entries?"),
        _("Retry"),
        _("They are sent again. What has been sent cannot be taken back."),
        _("Entry %(id)s is queued again."),
    ),
    "replay": Wording(
        _("Replay these entries?"),
        _("Replay"),
        _("The receivers get the same webhooks once more."),
        _("Entry %(id)s is queued again."),
    ),
    "cancel": Wording(
        _("Cancel these entries?"),
        _("Cancel the delivery"),
        _("A cancelled entry is never sent, and cannot be retried."),
        _("Entry %(id)s is cancelled."),
    ),
    "delete": Wording(
        _("Delete these dead letters?"),
        _("Delete"),
        _("A deleted entry leaves the lists, and can no longer be retried or exported."),
        _("Entry %(id)s is deleted."),
    ),
}
MAY_DOUBLE = _("What was not confirmed may have arrived already, and would then arrive twice.")


def ask_first(
    request: HttpRequest, repair: Repair, touches: Iterable[Any], question: Any = None
) -> HttpResponse | None:
    wording = WORDINGS[repair.verb]
    return confirm(
        request,
        question or wording.question,
        button=wording.button,
        touches=touches,
        note=wording.effect,
        is_dangerous=repair.verb in ("cancel", "delete"),
    )


def run_repair(
    request: HttpRequest,
    repair: Repair,
    selections: Iterable[tuple[App, Selection]],
    notes: Iterable[Any] = (),
) -> HttpResponse | None:
    """Returns the page that asks, unless this request answers it or nothing would change."""
    is_trial, results, lines = not is_confirmed(request), [], []
    with errors_as_messages(request):
        for app, selection in selections:
            result = repair_many(app, repair, selection.model_copy(update={"dry_run": is_trial}))
            results.append(result)
            if result.done or result.skipped:
                words = gettext("Entries in %(app)s: %(done)s. Left alone: %(skipped)s.")
                counts = {"done": f"{result.done:,}", "skipped": f"{result.skipped:,}"}
                lines.append(words % {"app": app, **counts})
            if is_trial and result.done and repair.verb == "retry":
                lines += template_warnings(app, selection)
    if is_trial and any(result.done for result in results):
        if any(result.skipped for result in results):
            lines.append(str(WHY_LEFT[repair.verb]))
        return ask_first(request, repair, [*lines, *notes])
    _report(request, repair, results)
    return None


def _report(request: HttpRequest, repair: Repair, results: list[Result]) -> None:
    done, skipped = sum(r.done for r in results), sum(r.skipped for r in results)
    report = REPORTS[repair.verb] % {"done": done, "skipped": skipped}
    if skipped:
        report = f"{report} {WHY_LEFT[repair.verb]}"
    (messages.success if done else messages.warning)(request, report)
    if suppressed := sum(result.suppressed for result in results):
        advice = gettext(
            "On the suppression list: %(count)d. Lift the suppression, or give the recipient "
            "another address, then retry."
        )
        messages.warning(request, advice % {"count": suppressed})
    if any(result.has_more for result in results):
        messages.warning(request, gettext("There are more than one step takes. Do it again."))
