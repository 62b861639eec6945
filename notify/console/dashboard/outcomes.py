"""The dashboard's stats for a period, from tallies: totals, funnel, errors and latency."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import F, Sum
from django.utils.translation import gettext_lazy as _

from core.models import App
from core.vocabulary import Channel
from notify.console.links import entries_url
from outbox.admin.entries import reason_in_words
from outbox.operations.filters import EntryFilter, Matching
from outbox.operations.reports import TOP_ERRORS, stats_of
from outbox.queue.states import Reason, Status

LATENCY_SAMPLE = 1000
PERCENTILES = (50, 95, 99)
MAY_HAVE_ERROR = (Status.FAILED, Status.DEAD, Status.SENT_UNCONFIRMED, Status.PENDING)


@dataclass(frozen=True)
class Stat:
    label: Any
    count: int
    url: str
    tone: str = ""  # A status, for its colour.
    percent: float = 0
    note: Any = ""


@dataclass(frozen=True)
class Latency:
    channel: Any
    url: str
    percentiles: list[str]


class Outcomes:
    def __init__(self, app: App, start: datetime) -> None:
        self.app, self.start = app, start
        self.stats = stats_of(app, EntryFilter(created_after=start))

    @cached_property
    def captured(self) -> Stat:
        count = self.stats.by_reason.get(Reason.CAPTURED, 0)
        return self._stat(Reason.CAPTURED.label, count, Reason.CAPTURED, reason=Reason.CAPTURED)

    @cached_property
    def totals(self) -> list[Stat]:
        stats, sent = self.stats, self.stats.funnel.sent - self.captured.count
        return [
            self._stat(_("Sent"), sent, Status.SENT, funnel_node="sent", captured="false"),
            self._by_status(Status.DELIVERED, stats.delivered),
            self._by_status(Status.PENDING, stats.pending),
            self._by_status(Status.FAILED, stats.failed),
            self._by_status(Status.DEAD, stats.dead),
            self._by_status(Status.SUPPRESSED, stats.suppressed),
        ]

    @cached_property
    def funnel(self) -> list[Stat]:
        funnel = self.stats.funnel
        return [
            self._stat(_("Entered"), funnel.enter, "entered"),
            *self.totals[:2],
            *([self.captured] if self.captured.count else []),
            self._stat(
                _("Suppressed or cancelled"),
                funnel.suppressed,
                Status.SUPPRESSED,
                funnel_node="suppressed",
            ),
            *self.totals[3:5],
        ]

    @cached_property
    def reasons(self) -> list[Stat]:
        commonest = Counter(self.stats.by_reason).most_common(TOP_ERRORS)
        return [self._stat(reason_in_words(why), n, reason=why) for why, n in commonest]

    @cached_property
    def errors(self) -> list[Stat]:
        failed = self._matching().tallies().filter(status__in=MAY_HAVE_ERROR)
        tallies = failed.exclude(error_class="")
        sums = tallies.values_list("error_class", "status", "channel").annotate(n=Sum("entries"))
        return [
            Stat(
                error,
                count,
                self._url(status=status, channel=channel, error_class=error),
                status,
                note=f"{Channel(channel).label} · {Status(status).label}",
            )
            for error, status, channel, count in sums.filter(n__gt=0).order_by("-n")[:TOP_ERRORS]
        ]

    @cached_property
    def latencies(self) -> list[Latency]:
        """Of each channel's newest sent entries: tallies hold only sums, which hide the tail."""
        matching = self._matching(funnel_node="sent", captured=False)
        timed = matching.entries().filter(sent_at__isnull=False)
        # In the order of the index `entry_by_state`, of which each state is one run.
        newest = timed.order_by("-account_id", "-created_at").values_list(
            "created_at", F("sent_at") - F("first_due_at")
        )
        samples: dict[str, list[Any]] = defaultdict(list)
        for state in matching.states:
            samples[state["channel"]] += newest.filter(**state)[:LATENCY_SAMPLE]
        return [
            Latency(
                channel.label,
                self._url(channel=channel, funnel_node="sent", captured="false"),
                [in_words(percentile(times, rank)) for rank in PERCENTILES],
            )
            for channel in Channel
            if (times := sorted(time for _at, time in sorted(samples[channel])[-LATENCY_SAMPLE:]))
        ]

    def _matching(self, **filters: Any) -> Matching:
        return Matching([self.app], EntryFilter(created_after=self.start, **filters))

    def _url(self, **filters: Any) -> str:
        return entries_url(self.app, **filters, created_after=self.start)

    def _by_status(self, status: Status, count: int) -> Stat:
        return self._stat(status.label, count, status, status=status)

    def _stat(self, label: Any, count: int, tone: str = "", **filters: Any) -> Stat:
        percent = round(100 * count / self.stats.total, 1) if self.stats.total else 0
        return Stat(label, count, self._url(**filters), tone, percent)


def percentile(ordered: list[timedelta], rank: int) -> timedelta:
    return ordered[math.ceil(len(ordered) * rank / 100) - 1]


def in_words(length: timedelta) -> str:
    seconds = max(length.total_seconds(), 0)
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f"\N{NO-BREAK SPACE}{unit}"
    return f"{seconds * 1000:.0f}\N{NO-BREAK SPACE}ms"
