"""Engagement by template. Broadcasts are read from their counts, and sends from their entries."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Any

from django.db.models import Count, F

from core.models import App
from core.vocabulary import Channel
from notify.broadcasts.models import Broadcast
from notify.engagement.counts import (
    BOUNCED,
    CAPTURED,
    SENT,
    EmailCounts,
    engagement_counters,
    engagement_of,
)
from outbox.models import Entry


class TemplateCounts(EmailCounts):
    template: str


def engagement_by_template(
    app: App, start: datetime, end: datetime, template: str | None = None
) -> list[TemplateCounts]:
    """Of the mail of sends that were made, and broadcasts that started, in the period."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    entries = Entry.objects.filter(
        app=app, channel=Channel.EMAIL, created_at__range=(start, end), deleted_at=None
    ).filter(SENT | CAPTURED, notification__is_broadcast=False)
    if template:
        entries = entries.filter(notification__template=template)
    rows = entries.values(code=F("notification__template")).annotate(
        sent=Count("pk", filter=SENT),
        captured=Count("pk", filter=CAPTURED),
        bounced=Count("pk", filter=BOUNCED),
        **engagement_counters(of_people=False),
    )
    for row in rows:
        own: dict[str, Any] = dict(row)
        counts[own.pop("code")].update(own)

    jobs = Broadcast.objects.with_notification().filter(app=app, started_at__range=(start, end))
    for job in jobs.filter(notification__workflow=""):
        codes = _templates_by_variant(job)
        if any(code and template in (None, code) for code in codes.values()):
            found = engagement_of(job)
            for name, code in codes.items():
                part = found.variants.get(name, found)
                counts[code].update(part.model_dump(include=set(EmailCounts.model_fields)))
    return [
        TemplateCounts(template=code, **own)
        for code, own in sorted(counts.items())
        if code and (own["sent"] or own["captured"]) and template in (None, code)
    ]


def _templates_by_variant(job: Broadcast) -> dict[str, str]:
    """Empty for a variant with literal content."""
    usual = job.request.get("template") or ""
    return {
        each["name"]: each.get("template") or ("" if each.get("content") else usual)
        for each in job.request.get("variants") or [{"name": ""}]
    }
