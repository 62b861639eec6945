"""Retries and cancels chosen runs. Each returns a page that asks first, or None once it is done."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from core.admin.base import MAX_COUNTED_ROWS, errors_as_messages
from core.admin.confirmation import confirm, is_confirmed
from core.models import App
from notify.workflows import controls
from notify.workflows.models import OPEN, Run, RunStatus, Trigger
from notify.workflows.steps.numbers import step_label

MAX_CHOSEN = 1000
MAX_LISTED = 10

Key = tuple[App, str, str]  # A cancel key, between its app and its tenant.


def retry(request: HttpRequest, runs: QuerySet[Run]) -> HttpResponse | None:
    found = runs.filter(status=RunStatus.FAILED).select_related("app").defer("data", "history")
    failed = list(found.prefetch_related("version")[: MAX_CHOSEN + 1])
    if not failed:
        messages.warning(request, _("None of these runs has failed, so none was retried."))
        return None
    failed, has_more = failed[:MAX_CHOSEN], len(failed) > MAX_CHOSEN
    places = Counter(f"{run.version}, {step_label(run.step)}" for run in failed)
    if page := confirm(
        request,
        _("Retry failed runs: %(count)d?") % {"count": len(failed)},
        touches=[f"{place}: {count}" for place, count in places.most_common(MAX_LISTED)],
        note=_(
            "Each takes that step again, by its own version of the workflow and with the templates "
            "as they are now. Messages may go out at once."
        ),
        button=_("Retry"),
        is_dangerous=False,
    ):
        return page
    count = 0
    for run in failed:
        with errors_as_messages(request):
            controls.retry_run(run)
            count += 1
    messages.success(request, _("Runs retried: %(count)d.") % {"count": count})
    _tell_of_more(request, has_more)
    return None


def cancel(request: HttpRequest, runs: QuerySet[Run]) -> HttpResponse | None:
    triggers = Trigger.objects.filter(pk__in=runs.values("trigger"), cancelled_at=None)
    keyed = triggers.exclude(cancel_key="").select_related("app").defer("data").order_by("pk")
    found = list(keyed[: MAX_CHOSEN + 1])
    keys = list(dict.fromkeys((t.app, t.cancel_key, t.tenant) for t in found[:MAX_CHOSEN]))
    if keys and not is_confirmed(request):
        return confirm(
            request,
            _("Cancel all runs with these cancel keys?"),
            touches=_touched_by(keys),
            button=_("Cancel the runs"),
        )
    results = [controls.cancel_by_key(*key) for key in keys]
    counts = {
        "runs": sum(each.cancelled for each in results),
        "messages": sum(each.cancelled_entries for each in results),
    }
    done = _("Runs cancelled: %(runs)d. Unsent messages cancelled: %(messages)d.") % counts
    messages.add_message(request, messages.SUCCESS if keys else messages.WARNING, done)
    if triggers.filter(cancel_key="").exists():
        hint = _("Some have no cancel key. To stop one, recall the notification that started it.")
        messages.warning(request, hint)
    _tell_of_more(request, len(found) > MAX_CHOSEN)
    return None


def _touched_by(keys: Sequence[Key]) -> Iterator[str]:
    listed = [f"{key} ({tenant})" if tenant else key for _app, key, tenant in keys[:MAX_LISTED]]
    more = ["…"] if len(keys) > MAX_LISTED else []
    yield _("Cancel keys: %(keys)s") % {"keys": ", ".join(listed + more)}
    any_key = reduce(or_, (Q(app=app, cancel_key=key, tenant=tenant) for app, key, tenant in keys))
    triggers = Trigger.objects.filter(any_key, cancelled_at=None)
    count = Run.objects.filter(trigger__in=triggers, status__in=OPEN)[:MAX_COUNTED_ROWS].count()
    yield _("Runs that will stop, counting those that you did not select: %(count)s") % {
        "count": f"{count:,}{'+' * (count == MAX_COUNTED_ROWS)}"
    }
    yield _("Their messages that have not gone are cancelled. Inbox messages stay.")


def _tell_of_more(request: HttpRequest, has_more: bool) -> None:
    if has_more:
        words = _("Only %(count)d are taken at a time. Do it again for the rest.")
        messages.warning(request, words % {"count": MAX_CHOSEN})
