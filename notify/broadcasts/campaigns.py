"""A broadcast's plan and content, and what they mean for a batch of people. Writes nothing."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple, Self
from uuid import UUID, uuid4
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from pydantic import BaseModel

from core.db.rows import load_rows, row_of
from core.errors import Invalid
from core.locales import match_locale
from core.models import App, Recipient
from core.models.rows import NotificationRow, RecipientRow, SnapshotRow
from core.rendering import find_failures, freeze_values
from core.rendering.mail import with_stored_layout
from notify.accounts.schemas import RateLimit
from notify.broadcasts.link_check import require_unsubscribe_links
from notify.broadcasts.models import Broadcast, Outcome
from notify.broadcasts.preparing.checks import check_archive, check_variant_test
from notify.broadcasts.preparing.public_copy import view_url
from notify.broadcasts.requests import BroadcastRequest, IfLate, VariantTest
from notify.broadcasts.workflow_steps import messages_of_steps
from notify.pipeline.content import NotificationContent
from notify.pipeline.planner import content_for, plan_for, shown_sender
from notify.pipeline.routing import Addressee, Plan
from notify.segments.actions import check_audience
from notify.sending.deduplication import content_meaning
from notify.sending.retrying import in_use
from notify.workflows.definitions.active import active_workflow
from outbox.queue.lanes import stable_hash
from outbox.queue.states import Reason

LATE = "late"

# Has all that a template can read, so that `freeze_values` shows whether it reads any of it.
_SOMEONE = RecipientRow(external_id="someone", locale="und", timezone="UTC")


class Instructions(BaseModel):
    """What fan-out needs beside the notification and the snapshots. It is fixed on acceptance."""

    inbox: bool
    optional_channels: list[str]
    accounts: dict[str, str]
    locale: str | None
    weights: dict[str, float]  # By variant; "" stands for a broadcast that has none.
    local_time: datetime | None
    if_late: IfLate
    batch_size: int | None
    rate_limit: RateLimit | None
    event_meaning: UUID | None
    variant_test: VariantTest | None = None


class Result(NamedTuple):
    """What became of one person."""

    recipient_id: int | None
    outcome: Outcome
    reason: str = ""
    detail: str = ""
    unknown_id: str = ""


@dataclass
class Campaign:
    plan: Plan
    instructions: Instructions
    # In each variant, the snapshot of the default locale comes first.
    snapshots: Sequence[SnapshotRow]
    is_checked: bool = True  # Whether its text, unless personal, is known to render.
    view_key: UUID | None = None
    winner: str = ""

    @classmethod
    def compose(cls, app: App, request: BroadcastRequest, view_key: UUID | None = None) -> Self:
        """Nothing is stored yet. Raises for a request that can reach no one."""
        check_audience(app, request.audience.segment, request.audience.filter)
        contents = {}
        for index, (variant, send) in enumerate(request.sends_by_variant().items()):
            try:
                contents[variant] = content_for(app, send, active_workflow, variant)
            except Invalid as error:
                raise _within_variant(error, index) if variant else error from None
        plan = plan_for(app, request, next(iter(contents.values())), of_broadcast=True)
        if not (plan.inbox or plan.outside_channels or request.workflow):
            raise Invalid.field("channels", "With no inbox copy, it needs another channel.")
        require_unsubscribe_links(plan, request)
        plan.notification.is_broadcast = True
        plan.notification.topics = request.audience.topic or []
        if isinstance(request.sender, str):
            sender = Recipient.objects.filter(app=app, external_id=request.sender).first()
            plan.notification.sender = shown_sender(request.sender, sender)
        for content in contents.values():
            content.set_sender(plan.notification.sender)

        instructions = Instructions(
            inbox=plan.inbox,
            optional_channels=list(plan.optional_channels),
            accounts=dict(plan.accounts),
            locale=request.locale,
            weights={each.name: each.weight for each in request.variants or ()} or {"": 1},
            local_time=request.local_time,
            if_late=request.if_late,
            batch_size=request.batch_size,
            rate_limit=request.rate_limit,
            event_meaning=content_meaning(app, request) if request.event_id else None,
            variant_test=request.variant_test,
        )
        snapshots = [s for each in contents.values() for s in _snapshots(each, request.locale)]
        campaign = cls(plan, instructions, snapshots, view_key=view_key)
        if request.archive:
            campaign.view_key = key = view_key or uuid4()
            for version, each in enumerate(snapshots, 1):
                url = view_url(key, version if len(snapshots) > 1 else 0)
                each.app_settings = each.app_settings | {"view_url": url}
        for content in contents.values():
            content.check_data()
            # Content that depends on the person can only be checked person by person.
            shared = (s for s in content.snapshots.values() if not _is_personal(s))
            content.check_shown((snapshot, None, plan.shown_on) for snapshot in shared)
        if request.archive:
            check_archive(request, snapshots, app.locale)
        check_variant_test(request, plan, snapshots)
        return campaign

    @classmethod
    def of(cls, job: Broadcast) -> Self:
        told = Instructions.model_validate(job.instructions)
        notification = row_of(job.notification, NotificationRow)
        if job.winner:
            notification.send_at = None  # The rest get it now, and not as of the test's start.
        plan = Plan(job.app, notification, told.inbox, told.optional_channels, told.accounts)
        snapshots = job.notification.snapshots.defer("search").order_by("pk")
        rows = in_use([row_of(each, SnapshotRow) for each in snapshots])
        # Text that a retry took up was not rendered when the broadcast was accepted.
        is_checked = not any("renewal" in each.app_settings for each in rows)
        return cls(plan, told, rows, is_checked, winner=job.winner)

    def of_steps(self, request: BroadcastRequest) -> Iterator["Campaign"]:
        """What each send step of its workflow would come to, as a broadcast of its own."""
        own = self.plan.notification
        for message in messages_of_steps(self.plan.app, request):
            made = message.plan.notification
            made.is_broadcast, made.topics, made.expires_at = True, own.topics, own.expires_at
            message.content.set_sender(own.sender)
            snapshots = list(_snapshots(message.content, request.locale))
            yield Campaign(message.plan, self.instructions, snapshots, is_checked=False)

    @cached_property
    def is_personal(self) -> bool:
        return any(map(_is_personal, self.snapshots))

    @property
    def needs_only_locales(self) -> bool:
        """Whether nothing else of a person matters, so that the database can fan out alone."""
        told = self.instructions
        varies = self.is_personal or told.local_time or len(told.weights) > 1
        has_more = self.plan.outside_channels or self.plan.notification.workflow
        return not (varies or told.event_meaning or has_more) and self.is_checked

    @property
    def inbox_rate(self) -> RateLimit | None:
        """The outbox holds the rate limit on each channel. With no channel, fan-out holds it."""
        return None if self.plan.outside_channels else self.instructions.rate_limit

    def variant_of(self, external_id: str) -> str:
        """The same in any broadcast whose variants have these names and weights."""
        if self.winner:
            return self.winner
        names, bounds = self._shares
        if len(names) == 1:
            return names[0]
        share = stable_hash(external_id, *names) % 2**32 / 2**32
        return names[bisect_right(bounds, share * bounds[-1])]

    def snapshot_for(self, variant: str, locale: str) -> SnapshotRow:
        choices = self._by_variant[variant]
        wanted = self.instructions.locale or locale
        return choices[match_locale(choices, wanted) or next(iter(choices))]

    def address(
        self, people: QuerySet[Recipient], started_at: datetime
    ) -> tuple[list[Addressee], list[Result]]:
        """Each person with their content and time, and the results of those who are left out."""
        told, expires_at = self.instructions, self.plan.notification.expires_at
        addressees, left_out = [], []
        rows = load_rows(Recipient, RecipientRow, list(people.values_list("pk", flat=True)))
        for _, person in sorted(rows.items()):
            due_at = None
            if told.local_time:
                zone = person.timezone or self.plan.app.timezone
                due_at = due_in_zone(told.local_time, zone, told.if_late, started_at)
                if due_at is None or (expires_at and due_at >= expires_at):
                    reason = Reason.EXPIRED if due_at else LATE
                    left_out.append(Result(person.id, Outcome.SKIPPED, reason))
                    continue
            snapshot = self.snapshot_for(self.variant_of(person.external_id), person.locale)
            values = freeze_values(snapshot, person, None, locale=told.locale)
            addressees.append(Addressee(person, snapshot, values, due_at))

        may_fail = self.is_personal or not self.is_checked
        problems = dict(self._render_problems(addressees)) if may_fail else {}
        left_out += [
            Result(pk, Outcome.FAILURE, Reason.RENDER_ERROR, why) for pk, why in problems.items()
        ]
        return [to for to in addressees if to.person.id not in problems], left_out

    def _render_problems(self, addressees: Sequence[Addressee]) -> Iterator[tuple[int, str]]:
        by_snapshot = defaultdict(list)
        for to in addressees:
            by_snapshot[id(to.snapshot)].append(to)
        for group in by_snapshot.values():
            for channel in self.plan.shown_on:
                snapshot = with_stored_layout(group[0].snapshot, channel)
                failures = find_failures(snapshot, channel, [to.values for to in group])
                for to, failure in zip(group, failures, strict=True):
                    if failure:
                        yield to.person.id, failure.message

    @cached_property
    def _shares(self) -> tuple[list[str], list[float]]:
        names = sorted(self.instructions.weights)
        return names, list(accumulate(self.instructions.weights[name] for name in names))

    @cached_property
    def _by_variant(self) -> dict[str, dict[str, SnapshotRow]]:
        found: dict[str, dict[str, SnapshotRow]] = defaultdict(dict)
        for snapshot in self.snapshots:
            # An edit adds a later snapshot, which `edited_snapshot` shows instead.
            found[snapshot.variant].setdefault(snapshot.locale, snapshot)
        return found


def _snapshots(content: NotificationContent, only_locale: str | None) -> Iterable[SnapshotRow]:
    """Every locale's, now: the template may change before the last recipient is reached."""
    if only_locale or content.template is None:
        return [content.snapshot_for(only_locale)]
    for locale in (content.template.default_locale, *content.template.locales):
        content.snapshot_for(locale)
    return content.snapshots.values()


def _is_personal(snapshot: SnapshotRow) -> bool:
    return freeze_values(snapshot, _SOMEONE, None) is not None


def _within_variant(error: Invalid, index: int) -> Invalid:
    own = ("content", "template")
    return Invalid.fields(
        {
            f"variants.{index}.{path}" if path.startswith(own) else path: problems
            for path, problems in error.details.items()
        }
    )


@lru_cache(maxsize=1024)
def due_in_zone(
    local_time: datetime, zone: str, if_late: IfLate, started_at: datetime
) -> datetime | None:
    """Its time there, or None to skip. Lateness is judged at the start, so all batches agree."""
    local = local_time.replace(tzinfo=ZoneInfo(zone))
    if local.astimezone(UTC) < started_at:
        if if_late != IfLate.NEXT_DAY:
            return started_at if if_late == IfLate.SEND else None
        local = datetime.combine(started_at.astimezone(local.tzinfo).date(), local.timetz())
        if local.astimezone(UTC) < started_at:
            local += timedelta(days=1)  # By the wall clock, whatever the offset does overnight.
    return local.astimezone(UTC)
