"""The `digest` step kind, which collects triggers during a window."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import Field, StrictBool, model_validator

from core.errors import TemplateNotFound
from core.models import App
from core.preferences import DigestPreference
from core.schemas import Code
from notify.preferences.digest_schedule import digest_schedules
from notify.preferences.models import NotificationType
from notify.preferences.types import DEFAULT_TYPE
from notify.templates.active import active_template
from notify.workflows.models import StepEvent
from notify.workflows.steps.base import Expression
from notify.workflows.steps.digest_windows import Joiners, Joining, join, release
from notify.workflows.steps.keys import window_keys
from notify.workflows.steps.progress import Progress
from notify.workflows.steps.waits import MAX_WAIT_SECONDS, Wait, duration

MAX_DIGEST_COUNT = 10_000

_AT_ONCE = "at once"


class Digest(Wait):
    """Gathers the triggers of one recipient, tenant and key into one run."""

    icon = "stacks"
    expression_fields = ("key",)

    key: Expression | None = Field(None, description="Triggers with equal values go together.")
    sliding: bool | None = Field(None, description="Count `seconds` from the newest trigger.")
    max_seconds: int | None = Field(
        None, ge=1, le=MAX_WAIT_SECONDS, description="The longest that a sliding one stays open."
    )
    max_count: int | None = Field(
        None, ge=1, le=MAX_DIGEST_COUNT, description="Close it as soon as it holds this many."
    )
    leading: bool | None = Field(None, description="The first trigger goes on at once, alone.")
    preference: StrictBool | Code | None = Field(
        None,
        description="Follow the person's own choice for this type; if true, for the template's.",
    )

    @model_validator(mode="after")
    def _slides_to_a_limit(self) -> Self:
        if not self.sliding:
            if self.max_seconds:
                raise ValueError("`max_seconds` goes with `sliding`.")
        elif self.seconds is None:
            raise ValueError("`sliding` goes with `seconds`.")
        elif not self.max_seconds:
            raise ValueError("`sliding` needs `max_seconds`, or a busy digest would never close.")
        elif self.max_seconds < self.seconds:
            raise ValueError("`max_seconds` must be at least `seconds`.")
        return self

    def check_data(self, app: App, data: dict[str, Any], *, is_conditional: bool) -> None:
        data.update(events=[], event_count=0, unread_events=[], unread_count=0)

    @classmethod
    def run(cls, app: App, work: Sequence[tuple[Self, list[Progress]]]) -> None:
        for step, runs in work:
            for progress, joining in step.joinings(app, runs):
                progress.pending = joining

    def joinings(self, app: App, runs: list[Progress]) -> Iterator[tuple[Progress, Joining | str]]:
        """What each run asks of its window. Text stands for a person who wants all at once."""
        chosen = dict(self._choices(app, runs)) if self.preference else {}
        for progress, key in window_keys(app, "digest", self.key, runs):
            yield progress, self._joining(app, progress, key, chosen.get(progress.run.id))

    def problems(self, app: App) -> Iterator[tuple[str, str]]:
        code, types = self.preference, NotificationType.objects.filter(app=app)
        if isinstance(code, str) and code != DEFAULT_TYPE and not types.filter(code=code).exists():
            yield "preference", f"This app has no type {code!r}."

    def offered_type(self, app: App, later_templates: Sequence[str | None]) -> str | None:
        """The type for which people are offered the choice. None if the template has none."""
        if isinstance(self.preference, str):
            return self.preference
        code = next(filter(None, later_templates), None)
        try:
            return active_template(app, code).type if code else None
        except TemplateNotFound:
            return None

    def _choices(self, app: App, runs: list[Progress]) -> Iterator[tuple[int, DigestPreference]]:
        """By run. A choice for the trigger's own `type` comes before one for the offered type."""
        alike: dict[tuple[str | None, str], list[Progress]] = defaultdict(list)
        for progress in runs:
            own = progress.trigger.options.get("type") if self.preference is True else None
            alike[own, progress.tenant].append(progress)
        for (own, tenant), some in alike.items():
            offered = self.offered_type(app, some[0].step_templates[some[0].step :])
            found: dict[int, DigestPreference] = {}
            for code in filter(None, dict.fromkeys([offered, own])):
                found |= digest_schedules(app, [each.person for each in some], code, tenant)
            yield from ((p.run.id, found[p.person.id]) for p in some if p.person.id in found)

    def _joining(
        self, app: App, progress: Progress, key: UUID, choice: DigestPreference | None
    ) -> Joining | str:
        if choice is None:
            end = self.ends_for(app, progress)
            return Joining(key, end, self.max_count, self.max_seconds, bool(self.leading))
        if choice.at is None:
            return _AT_ONCE
        theirs = self.model_copy(update={"at": choice.at, "weekdays": choice.weekdays})
        end = theirs.ends(progress.now, choice.timezone or app.timezone)
        return Joining(key, end, self.max_count, may_shorten=True)

    @classmethod
    def finish_batch(cls, app: App, batch: Sequence[Progress]) -> None:
        joiners: dict[UUID, Joiners] = defaultdict(list)
        for progress in batch:
            if isinstance(progress.pending, Joining):
                joiners[progress.pending.key].append((progress, progress.pending))
            elif progress.pending == _AT_ONCE:
                release(progress)
        if joiners:
            join(joiners, batch[0].now)

    def resume(self, progress: Progress) -> None:
        if progress.gathered:
            progress.note(StepEvent.DIGESTED, event_count=progress.gathered.count)
        progress.go_on()

    def describe(self) -> tuple[str, str]:
        title = _("Gather %(how_long)s") % {"how_long": self.how_long()}
        limit = {"duration": duration(self.max_seconds or 0)}
        notes = [
            self.key and _("One digest for each %(key)s") % {"key": self.key},
            self.sliding and _("From the newest trigger, for at most %(duration)s") % limit,
            self.max_count and _("At most %(count)d in each") % {"count": self.max_count},
            self.leading and _("The first goes at once"),
            self.preference and _("Or as the person has chosen"),
        ]
        return title, " · ".join(str(note) for note in notes if note)

    @classmethod
    def history_texts(cls, event_count: int) -> Mapping[StepEvent, str]:
        return {
            StepEvent.GATHERED: _("%(step)s gathers it into a digest that closes at %(until)s."),
            StepEvent.RELEASED: _("%(step)s let it through at once."),
            StepEvent.DIGESTED: ngettext(
                "%(step)s closed its digest with %(event_count)d trigger.",
                "%(step)s closed its digest with %(event_count)d triggers.",
                event_count,
            ),
        }
