"""When quiet hours end, across midnight and clock changes."""

from collections.abc import Mapping
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo


def quiet_until(hours: Mapping[str, str], zone_name: str, at: datetime) -> datetime | None:
    """The end of the quiet hours that `at` lies in, or None when it lies outside them."""
    zone = ZoneInfo(hours.get("timezone") or zone_name)
    start, end = time.fromisoformat(hours["start"]), time.fromisoformat(hours["end"])
    local = at.astimezone(zone)
    now = local.time()
    if not (start <= now < end if start <= end else now >= start or now < end):
        return None
    day = local.date() + timedelta(days=now >= end)
    return moment_of(datetime.combine(day, end), zone, after=at)


def moment_of(wall: datetime, zone: ZoneInfo, after: datetime | None = None) -> datetime:
    """When clocks in `zone` show `wall`, in UTC.

    A time that a clock change skips is the first moment after the gap. Of a time that comes twice
    it is the first, unless that is not later than `after`.
    """
    first, second = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first <= second:
        return second if after and first <= after else first
    while second.astimezone(zone).replace(tzinfo=None) < wall:
        second = second.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return second
