"""Entries over time, as stacked bars. The server draws them, so that each piece is a link."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Sum
from django.utils.timezone import localtime

from core.models import App
from notify.console.dashboard.periods import Period
from notify.console.links import entries_url
from outbox.models.tallies import Span, Tally
from outbox.queue.states import Reason, Status

# From the bottom of a bar to its top.
STACK: list[Status | Reason] = [
    *(Status.DELIVERED, Status.SENT, Reason.CAPTURED, Status.SENT_UNCONFIRMED, Status.PENDING),
    *(Status.FAILED, Status.DEAD, Status.SUPPRESSED, Status.CANCELLED),
]
GRID_STEPS = 4
TIME_LABELS = 6
# The drawing is 100 units high, and each bar takes one unit of its width.
HEIGHT = 100
LEAST_HEIGHT = 0.7  # So that three dead letters show beside a million sent.


@dataclass(frozen=True)
class Piece:
    status: Status | Reason
    count: int
    time: datetime
    url: str
    x: int
    y: float
    height: float

    @property
    def caption(self) -> str:
        return f"{localtime(self.time):%Y-%m-%d %H:%M} · {self.status.label}: {self.count:,}"


@dataclass(frozen=True)
class Chart:
    width: int
    pieces: list[Piece]
    scale: list[int]  # From the top down.
    times: list[str]
    legend: list[Status | Reason]


def chart_of(app: App, period: Period, start: datetime) -> Chart:
    bars = _bars(app, period, start)
    step = grid_step(max((bar.total() for bar in bars.values()), default=0))
    pieces = []
    for number, bar in sorted(bars.items()):
        time, top = start + number * period.step, float(HEIGHT)
        last = time + period.step - timedelta(microseconds=1)
        for status in (status for status in STACK if bar[status] > 0):
            height = max(bar[status] * HEIGHT / (step * GRID_STEPS), LEAST_HEIGHT)
            top -= height
            url = entries_url(app, **_filters(status), created_after=time, created_before=last)
            pieces.append(
                Piece(status, bar[status], time, url, number, round(top, 2), round(height, 2))
            )
    share = period.bars * period.step / TIME_LABELS
    return Chart(
        width=period.bars,
        pieces=pieces,
        scale=[step * line for line in range(GRID_STEPS, -1, -1)],
        times=[f"{localtime(start + share * n):{period.tick_format}}" for n in range(TIME_LABELS)],
        legend=[status for status in STACK if any(piece.status == status for piece in pieces)],
    )


def _filters(status: Status | Reason) -> dict[str, str]:
    if status == Reason.CAPTURED:
        return {"reason": status}
    return {"status": status, "captured": "false"} if status == Status.SENT else {"status": status}


def grid_step(highest: int) -> int:
    """The least round number of which `GRID_STEPS` reach `highest`."""
    needed = max(math.ceil(highest / GRID_STEPS), 1)
    power = 10 ** (len(str(needed)) - 1)
    steps = (int(power * factor) for factor in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10))
    return next(step for step in steps if step >= needed)


def _bars(app: App, period: Period, start: datetime) -> dict[int, Counter[str]]:
    tallies = Tally.objects.filter(app=app, at__gte=start, at__lt=start + period.bars * period.step)
    bars: dict[int, Counter[str]] = defaultdict(Counter)
    for span in (period.span, Span.UNFOLDED):
        sums = tallies.filter(span=span).values_list("at", "status", "reason")
        for at, status, reason, count in sums.annotate(Sum("entries")):
            shown = reason if reason == Reason.CAPTURED else status
            bars[(at - start) // period.step][shown] += count
    return bars
