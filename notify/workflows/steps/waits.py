"""The `delay` step kind, and the lengths of time that it shares with a digest."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time, timedelta
from typing import Self, get_args
from zoneinfo import ZoneInfo

from django.utils.dates import WEEKDAYS as WEEKDAY_NAMES
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import Field, TypeAdapter, ValidationError, model_validator

from core.models import App
from core.preferences import ClockTime, Weekday
from core.schemas import Timestamp
from notify.preferences.quiet_hours import moment_of
from notify.workflows.models import StepEvent
from notify.workflows.steps.base import Expression, StepKind
from notify.workflows.steps.conditions import values_of
from notify.workflows.steps.progress import Progress

MAX_WAIT_SECONDS = 366 * 24 * 3600

WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)

_timestamp: TypeAdapter[datetime] = TypeAdapter(Timestamp)


class Wait(StepKind):
    """For a number of seconds, or until the recipient's clock next shows a time."""

    seconds: int | None = Field(None, ge=0, le=MAX_WAIT_SECONDS)
    at: ClockTime | None = None
    weekdays: list[Weekday] | None = Field(None, min_length=1, max_length=7)

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        ends = [name for name in ("seconds", "at", "until") if name in type(self).model_fields]
        if sum(getattr(self, name) is not None for name in ends) != 1:
            raise ValueError(f"Give one of {', '.join(ends[:-1])} and {ends[-1]}.")
        if self.weekdays and not self.at:
            raise ValueError("`weekdays` goes with `at`.")
        return self

    def ends(self, now: datetime, zone_name: str) -> datetime:
        if self.at is None:
            return now + timedelta(seconds=self.seconds or 0)
        zone, wall = ZoneInfo(zone_name), time.fromisoformat(self.at)
        day = now.astimezone(zone).date()
        while True:
            # Of a time that a clock change repeats, only the first counts: one a day.
            moment = moment_of(datetime.combine(day, wall), zone)
            if moment > now and WEEKDAYS[day.weekday()] in (self.weekdays or WEEKDAYS):
                return moment
            day += timedelta(days=1)

    def ends_for(self, app: App, progress: Progress) -> datetime:
        return self.ends(progress.now, progress.person.timezone or app.timezone)

    def how_long(self) -> str:
        if self.at is None:
            return _("for %(duration)s") % {"duration": duration(self.seconds or 0)}
        days = ", ".join(str(WEEKDAY_NAMES[WEEKDAYS.index(day)]) for day in self.weekdays or ())
        return _("until %(time)s, local time") % {"time": f"{days} {self.at}".strip()}


class Delay(Wait):
    icon = "schedule"
    expression_fields = ("until",)

    until: Expression | None = Field(None, description="Gives an RFC 3339 time.")
    offset_seconds: int | None = Field(None, ge=-MAX_WAIT_SECONDS, le=MAX_WAIT_SECONDS)

    @model_validator(mode="after")
    def _offset_has_a_time(self) -> Self:
        if self.offset_seconds is not None and not self.until:
            raise ValueError("`offset_seconds` goes with `until`.")
        return self

    @classmethod
    def run(cls, app: App, work: Sequence[tuple[Self, list[Progress]]]) -> None:
        for step, runs in work:
            for progress, until in step.deadlines(app, runs):
                progress.note(StepEvent.DELAYED, until=until)
                if until > progress.now:
                    progress.wake_at = until
                else:
                    progress.go_on()

    def deadlines(self, app: App, runs: list[Progress]) -> Iterator[tuple[Progress, datetime]]:
        if not self.until:
            yield from ((progress, self.ends_for(app, progress)) for progress in runs)
            return
        offset = timedelta(seconds=self.offset_seconds or 0)
        for progress, value in values_of(app, "delay.until", self.until, runs, _time_problem):
            yield progress, _timestamp.validate_python(value) + offset

    def describe(self) -> tuple[str, str]:
        if not self.until:
            return _("Wait %(how_long)s") % {"how_long": self.how_long()}, ""
        offset = self.offset_seconds or 0
        note = _("%(duration)s after it") if offset > 0 else _("%(duration)s before it")
        title = _("Wait until %(time)s") % {"time": self.until}
        return title, note % {"duration": duration(abs(offset))} if offset else ""

    @classmethod
    def history_texts(cls, event_count: int) -> Mapping[StepEvent, str]:
        return {StepEvent.DELAYED: _("%(step)s waits until %(until)s.")}


def duration(total: int) -> str:
    days, hours, minutes, seconds = total // 86400, total // 3600 % 24, total // 60 % 60, total % 60
    parts = [
        (days, ngettext("%d day", "%d days", days)),
        (hours, ngettext("%d hour", "%d hours", hours)),
        (minutes, ngettext("%d minute", "%d minutes", minutes)),
        (seconds, ngettext("%d second", "%d seconds", seconds)),
    ]
    return " ".join(text % count for count, text in [p for p in parts if p[0]] or parts[-1:])


def _time_problem(value: object) -> str | None:
    try:
        _timestamp.validate_python(value)
    except ValidationError:
        return f"{value!r:.100} is not an RFC 3339 time with an offset."
    return None
