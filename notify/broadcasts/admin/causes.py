"""Why people did not get a broadcast: each cause in words, with a link to those it befell."""

from collections import Counter
from typing import Any

from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from core.admin.base import as_link
from core.admin.jobs import Table
from notify.broadcasts.campaigns import LATE
from notify.broadcasts.models import RUN_FAILED, Broadcast, Outcome
from notify.sending.drafts import DUPLICATE, UNKNOWN
from notify.workflows.models import Run, RunStatus
from outbox.queue.states import Reason, Status
from outbox.stats.counts import reasons_of

MAX_EXAMINED = 5000  # The page asks every second, and there may be a million.
MAX_CAUSES = 10
MAX_DETAIL_LENGTH = 300

REASON_LABELS = {
    **dict(Reason.choices),
    UNKNOWN: _("No recipient has this id"),
    DUPLICATE: _("Has this event already"),
    LATE: _("The local time has passed"),
    RUN_FAILED: _("The workflow's run failed"),
}


def cause_in_words(reason: str | None, detail: str | None = "") -> str:
    words = [str(REASON_LABELS.get(reason or "", reason or "")), detail]
    return Truncator(": ".join(filter(None, words))).chars(MAX_DETAIL_LENGTH)


def people_url(job: Broadcast, outcome: str = "") -> str:
    query = {"outcome": outcome} if outcome else None
    return reverse("admin:broadcasts_broadcast_people", args=[job.pk], query=query)


def entries_url(job: Broadcast, **filters: str) -> str:
    if job.notification.workflow:  # Its entries are spread over many notifications.
        return people_url(job)
    query = {"app": job.app_id, "notification_id": job.notification_id, **filters}
    return reverse("admin:outbox_entry_changelist", query=query)


def failures(job: Broadcast, total: int) -> Table:
    found = _recorded(job, Outcome.FAILURE) if job.failure_count else Counter()
    if total > job.failure_count:
        failed = Run.objects.filter(trigger=job.notification_id, status=RunStatus.FAILED)
        errors = failed.values_list("error", flat=True)[:MAX_EXAMINED]
        found.update((RUN_FAILED, error) for error in errors)
    return _table(_("Why it failed"), found, total, people_url(job, Outcome.FAILURE))


def left_out(job: Broadcast) -> Table:
    found = _recorded(job, Outcome.SKIPPED) if job.skipped_count else Counter()
    url = people_url(job, Outcome.SKIPPED)
    return _table(_("Why people were skipped"), found, job.skipped_count, url)


def of_entries(job: Broadcast) -> list[Table]:
    """A bounce was sent, and what waits may yet be, so neither is listed as not sent."""
    titles = {
        "unsent": _("Why not sent"),
        "returned": _("Sent, and came back"),
        "waiting": _("Why messages wait"),
        "doubtful": _("Sent, unconfirmed"),
    }
    rows: dict[str, list[list[Any]]] = {name: [] for name in titles}
    for (status, reason), count in reasons_of(job.notification).most_common():
        if reason == Reason.BOUNCED:
            kind = "returned"
        elif reason == Reason.UNCONFIRMED or status == Status.SENT_UNCONFIRMED:
            kind = "doubtful"
        else:
            kind = "waiting" if status in (Status.PENDING, Status.FAILED) else "unsent"
        url = entries_url(job, status=status, reason=reason)
        rows[kind].append([as_link(url, cause_in_words(reason)), f"{count:,}"])
    return [Table(titles[kind], [_("reason"), _("messages")], rows[kind]) for kind in titles]


def _recorded(job: Broadcast, outcome: Outcome) -> Counter[tuple[str, str]]:
    rows = job.outcomes.filter(outcome=outcome).order_by("-pk")
    return Counter(rows.values_list("reason", "detail")[:MAX_EXAMINED])


def _table(title: Any, found: Counter[tuple[str, str]], total: int, url: str) -> Table:
    shown = found.most_common(MAX_CAUSES)
    rows = [[as_link(url, cause_in_words(*cause)), f"{count:,}"] for cause, count in shown]
    if (rest := total - sum(count for _cause, count in shown)) > 0:
        rows.append([as_link(url, _("Others, not broken down here")), f"{rest:,}"])
    return Table(title, [_("reason"), _("people")], rows)
