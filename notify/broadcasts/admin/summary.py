"""A broadcast's audience, message and figures in words, for its page."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.db.models import Sum
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.admin.base import as_link
from core.admin.jobs import Stat, Table
from core.admin.widgets import sources
from core.vocabulary import Channel
from notify.broadcasts.admin.causes import entries_url, people_url
from notify.broadcasts.admin.settings import clock
from notify.broadcasts.controls import templates_of
from notify.broadcasts.models import Broadcast, Outcome, Status
from notify.broadcasts.requests import SCOPE_KEYS, AudienceScope
from notify.broadcasts.selectors import BroadcastOut
from notify.segments.wording import describe
from notify.sending.admin import use_in_words
from notify.workflows.models import RunStatus
from outbox.queue.states import Reason
from outbox.queue.states import Status as EntryStatus
from outbox.stats.counts import all_time, counts_by_channel, reasons_of

PICKED = {"topic": "topics", "segment": "segments", "user_id": "people"}


def audience_in_words(job: Broadcast) -> list[str]:
    scope = AudienceScope(job.audience["scope"])
    lines, key = [str(scope.label)], SCOPE_KEYS.get(scope, "")
    if key != "filter" and (chosen := job.audience.get(key)):
        values = chosen if isinstance(chosen, list) else [chosen]
        names = sources.labels(PICKED[key], job.app_id, values) if key in PICKED else {}
        lines[0] += ": " + ", ".join(names.get(value) or value for value in values)
    if conditions := job.audience.get("filter"):
        lines.append(describe(conditions, job.app_id))
    return lines


def message_in_words(job: Broadcast) -> list[Any]:
    lines: list[Any] = []
    if workflow := job.request.get("workflow"):
        name = sources.labels("workflows", job.app_id, [workflow]).get(workflow, workflow)
        lines.append(f"{gettext('Workflow')}: {name}")
    else:
        lines += (use_in_words(job.app_id, use) for use in templates_of(job))
    if content := job.request.get("content"):
        lines.append(format_html("<b>{}</b>", content.get("title") or ""))
    if job.started_at:
        url = reverse("admin:explain", query={"notification": job.notification_id})
        lines.append(as_link(url, _("Each recipient's timeline, with a preview")))
    return lines


def stats_of(job: Broadcast, out: BroadcastOut) -> list[Stat]:
    """People first, then their messages. To be queued is no success yet, so that is not shown."""
    stats: list[Stat] = []
    if out.total_count is not None:
        stats.append((_("audience"), out.total_count, people_url(job) if job.started_at else ""))
    stats += [
        (_("people skipped"), out.skipped_count, people_url(job, Outcome.SKIPPED)),
        (_("people failed"), out.failure_count, people_url(job, Outcome.FAILURE)),
    ]
    counts = out.counts
    if counts.inbox:
        url = reverse("admin:inbox_inboxmessage_changelist")
        url += f"?notification={job.notification_id}"
        links = ("", "") if out.workflow else (url, f"{url}&read_at__isempty=0")
        stats += [
            (_("inbox copies"), counts.inbox, links[0]),
            (_("read in the inbox"), counts.read, links[1]),
        ]
    reasons = reasons_of(job.notification)
    captured = reasons[EntryStatus.SENT, Reason.CAPTURED]
    bounced = reasons[EntryStatus.DEAD, Reason.BOUNCED]
    doubtful = reasons[EntryStatus.DEAD, Reason.UNCONFIRMED]
    sent = counts.sent + counts.delivered + counts.sent_unconfirmed + bounced + doubtful - captured
    unsent = counts.dead + counts.suppressed + counts.cancelled - bounced - doubtful
    of_messages = [
        (_("messages waiting"), counts.pending + counts.failed, ""),
        (_("messages sent"), sent, ""),
        (_("of those, bounced"), bounced, entries_url(job, reason=Reason.BOUNCED)),
        (_("messages not sent"), unsent + captured, ""),
    ]
    return [*stats, *(stat for stat in of_messages if stat[1])]


def note_of(job: Broadcast, out: BroadcastOut) -> str:
    if job.status == Status.SCHEDULED:
        return gettext("Starts at %(time)s.") % {"time": clock(job.due_at)}
    if job.winner:
        return gettext("The winner is %(name)s.") % {"name": job.winner}
    if job.test_ends_at and job.needs_winner:
        return gettext("The variant test ends at %(time)s.") % {"time": clock(job.test_ends_at)}
    if out.seconds_left is None:
        return ""
    return gettext("%(rate)s recipients a second, %(time)s left.") % {
        "rate": f"{out.rate_per_second:,.1f}".removesuffix(".0"),
        "time": timedelta(seconds=out.seconds_left),
    }


def by_run(out: BroadcastOut) -> Table:
    counts = dict(out.runs or {})
    rows = [[f"{count:,}" for count in counts.values()]] if counts else []
    return Table(_("Runs"), [RunStatus(name).label for name in counts], rows)


def by_channel(job: Broadcast) -> Table:
    def cell(channel: str, status: str, count: int, **filters: str) -> str:
        url = entries_url(job, channel=channel, status=status, **filters)
        return as_link(url, f"{count:,}") if count else "0"

    tallies = all_time().filter(broadcast=job.notification_id, status=EntryStatus.SENT)
    sums = tallies.filter(reason=Reason.CAPTURED).values_list("channel").annotate(Sum("entries"))
    captured, rows = +Counter(dict(sums)), []
    for channel, counts in sorted(counts_by_channel(job.notification).items()):
        cells = {status: cell(channel, status, counts[status]) for status in EntryStatus}
        last = []
        if captured:
            sent, kept = EntryStatus.SENT, captured[channel]
            cells[sent] = cell(channel, sent, max(counts[sent] - kept, 0), captured="false")
            last = [cell(channel, sent, kept, reason=Reason.CAPTURED)]
        rows.append([Channel(channel).label, *cells.values(), *last])
    extra = [Reason.CAPTURED.label] if captured else []
    return Table(_("Delivery"), [_("channel"), *EntryStatus.labels, *extra], rows)


def by_variant(out: BroadcastOut) -> Table:
    def percent(rate: float | None) -> str:
        return "" if rate is None else f"{rate:.1%}"

    rows = [
        [v.name, f"{v.success_count:,}", percent(v.delivery_rate), percent(v.read_rate)]
        for v in out.variants
    ]
    headers = [_("name"), _("recipients"), _("sent"), _("read in the inbox")]
    return Table(_("Variants"), headers, rows)
