"""A broadcast's engagement. Tallies give what was sent, and `entry_engaged` what readers did."""

from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from django.db.models import BigIntegerField, Count, F, Func, Q, QuerySet, Sum, TextField, Value
from django.db.models.functions import Coalesce, Least, TruncHour
from pydantic import Field

from core.schemas import Output
from core.vocabulary import Channel
from notify.broadcasts.models import Broadcast
from notify.workflows.models import StepMessage
from outbox.models import Entry
from outbox.models.entries import ENGAGED
from outbox.queue.states import Reason, Status
from outbox.stats.counts import all_time

MAX_LINKS = 100
MAX_PERIODS = 1000
# A broadcast's timeline is by the hour while it is no longer than this.
HOURLY_FOR = timedelta(days=3)

Interval = Literal["hour", "day"]

BOUNCED = Q(status=Status.DEAD, reason=Reason.BOUNCED)
CAPTURED = Q(reason=Reason.CAPTURED)
SENT = Q(~CAPTURED, status__in=[Status.SENT, Status.DELIVERED]) | BOUNCED
# When each thing was first done. Whoever clicked has opened, though no image told of it.
TIMES: dict[str, Any] = {
    "opened": Least("opened_at", "clicked_at"),
    "clicked": F("clicked_at"),
    "complained": F("complained_at"),
    "unsubscribed": F("unsubscribed_at"),
}
# An entry with no recipient, such as an erased person's, stands for one person.
_PERSON = Coalesce(F("recipient_id"), -F("id"), output_field=BigIntegerField())


class EmailCounts(Output):
    sent: int = Field(0, description="Mails that left, with those that bounced.")
    captured: int = Field(0, description="Mails that were kept in Notify, and not delivered.")
    opened: int = Field(0, description="People who opened or clicked.")
    clicked: int = 0
    bounced: int = 0
    complained: int = 0
    unsubscribed: int = 0


class Engagement(EmailCounts):
    variants: dict[str, EmailCounts] = Field(default_factory=dict)


class LinkOut(Output):
    url: str
    clicked: int


class PeriodOut(Output):
    at: datetime = Field(description="Its start.")
    opened: int = 0
    clicked: int = 0
    complained: int = 0
    unsubscribed: int = 0


def engagement_of(broadcast: Broadcast) -> Engagement:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    tallies = all_time().filter(broadcast=broadcast.notification_id, channel=Channel.EMAIL)
    mails = tallies.values("variant").annotate(
        sent=Sum("entries", filter=SENT, default=0),
        captured=Sum("entries", filter=CAPTURED, default=0),
        bounced=Sum("entries", filter=BOUNCED, default=0),
    )
    people = _engaged(broadcast).values("variant").annotate(**engagement_counters(of_people=True))
    rows: list[Any] = [*mails, *people]
    for row in rows:
        counts[row.pop("variant")].update(row)
    names = [variant["name"] for variant in broadcast.request.get("variants") or ()]
    return Engagement(
        **sum(counts.values(), Counter[str]()),
        variants={name: EmailCounts(**counts[name]) for name in names},
    )


def links_of(broadcast: Broadcast) -> list[LinkOut]:
    """The most clicked first. When they are too many, as personal ones are, queries are cut off."""
    url = Func("clicked_links", function="unnest", output_field=TextField())
    if len(links := _clicks_by(broadcast, url)) > MAX_LINKS:
        bare = Func(
            url, Value("[?#].*"), Value(""), function="regexp_replace", output_field=TextField()
        )
        links = _clicks_by(broadcast, bare)
    return links[:MAX_LINKS]


def timeline_of(
    broadcast: Broadcast, interval: Interval | None = None
) -> tuple[Interval, list[PeriodOut]]:
    """The first opens, clicks and so on of each mail. Periods with none are left out."""
    hours: dict[datetime, Counter[str]] = defaultdict(Counter)
    starts = {name: TruncHour(time, tzinfo=UTC) for name, time in TIMES.items()}
    for name, start in starts.items():
        rows = _engaged(broadcast).annotate(hour=start).exclude(hour=None)
        for hour, count in rows.values_list("hour").annotate(Count("pk")):
            hours[hour][name] = count
    if interval is None:
        interval = "day" if hours and max(hours) - min(hours) > HOURLY_FOR else "hour"
    periods: dict[datetime, Counter[str]] = defaultdict(Counter)
    for hour, counts in hours.items():
        periods[hour.replace(hour=0) if interval == "day" else hour].update(counts)
    return interval, [PeriodOut(at=at, **periods[at]) for at in sorted(periods)[:MAX_PERIODS]]


def engagement_counters(*, of_people: bool) -> dict[str, Count]:
    """For `annotate`: how many entries, or how many people, did each thing."""
    did = {name: Q(**{f"{name}_at__isnull": False}) for name in TIMES}
    did["opened"] |= did["clicked"]
    who = _PERSON if of_people else "pk"
    return {name: Count(who, filter=has, distinct=of_people) for name, has in did.items()}


def _engaged(broadcast: Broadcast) -> QuerySet[Entry]:
    own = broadcast.notification_id
    entries = Entry.objects.filter(ENGAGED, channel=Channel.EMAIL, deleted_at=None)
    if not broadcast.notification.workflow:
        return entries.filter(notification=own)
    steps = StepMessage.objects.filter(trigger=own, notification__parent_broadcast=own)
    return entries.filter(notification__in=steps.values("notification"))


def _clicks_by(broadcast: Broadcast, url: Any) -> list[LinkOut]:
    rows = _engaged(broadcast).filter(clicked_links__isnull=False).annotate(url=url).values("url")
    ranked = rows.annotate(clicked=Count(_PERSON, distinct=True)).order_by("-clicked", "url")
    return [LinkOut(**row) for row in ranked[: MAX_LINKS + 1]]
