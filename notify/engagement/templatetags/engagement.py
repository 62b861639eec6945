"""The engagement panel of a broadcast's page: counts, a bar chart, links and variants."""

import math
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils.timezone import localtime
from django.utils.translation import gettext_lazy as _

from notify.broadcasts.models import Broadcast
from notify.engagement.counts import EmailCounts, engagement_of, links_of, timeline_of
from outbox.queue.states import Reason

LABELS = {
    "sent": _("sent"),
    "opened": _("opened"),
    "clicked": _("clicked"),
    "bounced": _("bounced"),
    "complained": _("complained"),
    "unsubscribed": _("unsubscribed"),
}
TONES = {"opened": "sent", "clicked": "delivered"}  # The console's colours, for each series.
STEPS = {"hour": timedelta(hours=1), "day": timedelta(days=1)}
LEAST_BARS, GRID_STEPS, TIME_LABELS = 24, 4, 4

register = template.Library()


@register.inclusion_tag("admin/engagement/panel.html")
def engagement_panel(job: Broadcast) -> dict[str, Any]:
    found = engagement_of(job)
    if not (found.sent or found.captured):
        return {}
    links = [[link.url, f"{link.clicked:,}"] for link in links_of(job)]
    variants = [[name, *_cells(own)] for name, own in found.variants.items()]
    stats = list(zip(LABELS.values(), _cells(found), strict=True))
    if found.captured:
        stats.insert(1, (Reason.CAPTURED.label, f"{found.captured:,}"))
    return {
        "stats": stats,
        "chart": _chart(job),
        "tables": [
            _table(_("Links"), [_("link"), LABELS["clicked"]], links),
            _table(_("Engagement by variant"), [_("name"), *LABELS.values()], variants),
        ],
    }


def _table(title: Any, headers: list[Any], rows: list[list[str]]) -> dict[str, Any]:
    """Not `core.admin.jobs.Table`: Django loads this module while it is importing that one."""
    return {"title": title, "headers": headers, "rows": rows}


def _cells(counts: EmailCounts) -> list[str]:
    def cell(name: str) -> str:
        count = getattr(counts, name)
        has_share = name != "sent" and count and counts.sent
        return f"{count:,} ({count / counts.sent:.1%})" if has_share else f"{count:,}"

    return [cell(name) for name in LABELS]


def _chart(job: Broadcast) -> dict[str, Any] | None:
    interval, periods = timeline_of(job)
    highest = max((max(each.opened, each.clicked) for each in periods), default=0)
    if not highest:
        return None
    start, step, line = periods[0].at, STEPS[interval], math.ceil(highest / GRID_STEPS)
    width = math.ceil(max((periods[-1].at - start) // step + 1, LEAST_BARS) / TIME_LABELS)

    def shown(time: datetime) -> str:  # Days begin at midnight in UTC, so each shows its hour.
        return f"{localtime(time):%m-%d %H:%M}"

    bars = []
    for period in periods:
        for index, (name, tone) in enumerate(TONES.items()):
            count = getattr(period, name)
            height = round(100 * count / (line * GRID_STEPS), 2)
            x = (period.at - start) // step + 0.1 + 0.4 * index
            caption = f"{shown(period.at)} · {LABELS[name]}: {count:,}"
            bars.append((tone, round(x, 2), round(100 - height, 2), height, caption))
    return {
        "width": width * TIME_LABELS,
        "bars": bars,
        "scale": [line * n for n in range(GRID_STEPS, -1, -1)],
        "times": [shown(start + step * width * n) for n in range(TIME_LABELS)],
        "legend": [(tone, LABELS[name]) for name, tone in TONES.items()],
    }
