"""Says whom a broadcast would reach, by routing its audience as fan-out would. Writes nothing."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial

from django.db.models import QuerySet
from pydantic import Field

from channels.suppressions.suppression_list import suppressed
from core.db.sql import database_now
from core.models import App, IdempotencyKey, Recipient
from core.rendering import RenderFailure, render
from core.rendering.mail import Reader, render_mail
from core.rendering.mail.unsubscribe_footer import SAMPLE_LINK
from core.schemas import BlankAsNull, JsonObject, Output
from core.vocabulary import Channel
from notify.broadcasts.audience.pagers import Page, last_recipient_id, pager_for
from notify.broadcasts.campaigns import Campaign, Result
from notify.broadcasts.fanout.batches import event_keys_of
from notify.broadcasts.requests import BroadcastRequest
from notify.pipeline.dispatcher import entries_for
from notify.pipeline.routing import Addressee, Plan
from notify.pipeline.shared_addresses import suppress_duplicates
from notify.sending.drafts import DUPLICATE
from outbox.queue.enqueue import NewEntry
from outbox.queue.states import Reason, Status
from outbox.vocabulary import Source

# It answers a web request. What it has not seen by then, it works out from what it has.
TIME_LIMIT_SECONDS = 20
PAGE_SIZE = 2000

_REACHED = ""


class Reach(Output):
    reach: int
    skipped: dict[str, int]


class Sample(Output):
    recipient: BlankAsNull
    locale: BlankAsNull
    variant: BlankAsNull
    content: JsonObject = Field(description="As the first of `channels` shows it.")
    channels: dict[str, JsonObject]


class DryRunOut(Output):
    total_count: int
    examined_count: int = Field(description="Below `total_count`, the figures are estimates.")
    channels: dict[str, Reach]
    sample: Sample | None
    render_error: str | None = Field(description="Why the first text that failed did so.")


def dry_run(app: App, request: BroadcastRequest, seconds: float | None = None) -> DryRunOut:
    campaign = Campaign.compose(app, request)
    now = database_now()
    estimate = _Estimate(campaign, request, now)
    pager = pager_for(app.pk, request.audience, last_recipient_id(app))

    deadline = time.monotonic() + (TIME_LIMIT_SECONDS if seconds is None else seconds)
    page = pager.page(0, PAGE_SIZE)
    estimate.examine(page)
    while not page.is_last and time.monotonic() < deadline:
        page = pager.page(page.cursor, PAGE_SIZE)
        estimate.examine(page)

    total = estimate.examined if page.is_last else max(pager.count(), estimate.examined)
    return DryRunOut(
        total_count=total,
        examined_count=estimate.examined,
        channels={name: _reach(seen, total) for name, seen in estimate.reasons.items()},
        sample=sample_for(*estimate.first) if estimate.first else None,
        render_error=estimate.render_error,
    )


class _Estimate:
    """For each channel, how many people it reaches, and how many it misses for each reason."""

    def __init__(self, campaign: Campaign, request: BroadcastRequest, now: datetime) -> None:
        self._campaign, self._now, self._start = campaign, now, request.starts_at(now)
        # Each with the addresses that it has used.
        self._sends: list[tuple[Campaign, set[int]]] = [
            (each, set())
            for each in (campaign.of_steps(request) if request.workflow else [campaign])
            if _channels_of(each)
        ]
        self.reasons: dict[str, Counter[str]] = {
            channel: Counter() for each, _ in self._sends for channel in _channels_of(each)
        }
        self.examined = 0
        self.first: tuple[Campaign, Addressee] | None = None
        self.render_error: str | None = None

    def examine(self, page: Page) -> None:
        self._on_every_channel([absentee.reason for absentee in page.absentees])
        if self.first and self._campaign.needs_only_locales:
            self._on_every_channel([_REACHED] * page.people.count())
            return
        addressees, left_out = self._address(self._campaign, page.people)
        self._on_every_channel([result.reason for result in left_out])
        if self._campaign.instructions.event_meaning:
            addressees = self._without_repeats(addressees)
        self.examined += len(addressees)

        found: dict[str, dict[int | None, str]] = defaultdict(dict)
        for send, used in self._sends:
            for channel, person_id, reason in self._route(send, used, addressees):
                if reason == _REACHED or person_id not in found[channel]:  # By any step.
                    found[channel][person_id] = reason
        for channel, reasons in found.items():
            self.reasons[channel].update(reasons.values())

    def _address(
        self, send: Campaign, people: QuerySet[Recipient]
    ) -> tuple[list[Addressee], list[Result]]:
        addressees, left_out = send.address(people, self._start)
        details = (result.detail for result in left_out if result.detail)
        self.render_error = self.render_error or next(details, None)
        return addressees, left_out

    def _route(
        self, send: Campaign, used: set[int], addressees: list[Addressee]
    ) -> Iterator[tuple[str, int | None, str]]:
        """Each channel and person, with the reason why it would not reach them, if any."""
        channels = _channels_of(send)
        if send is not self._campaign:
            people = Recipient.objects.filter(pk__in=[to.person.id for to in addressees])
            addressees, left_out = self._address(send, people)
            yield from ((c, r.recipient_id, str(r.reason)) for r in left_out for c in channels)
        if addressees and not self.first:
            self.first = send, addressees[0]

        entries = entries_for([(send.plan, addressees)], self._now, Source.BROADCAST, dry_run=True)
        suppress_duplicates([send.plan], entries, partial(_use_addresses, used))
        for channel in channels:
            own = [entry for entry in entries if entry.channel == channel]
            reasons = _reasons_by_person(send.plan, channel, own)
            # Without an entry, they have not opted in to an optional channel.
            otherwise = _REACHED if channel == Channel.IN_APP else Reason.PREFERENCE.value
            for to in addressees:
                yield channel, to.person.id, reasons.get(to.person.id, otherwise)

    def _on_every_channel(self, reasons: Sequence[str]) -> None:
        self.examined += len(reasons)
        for seen in self.reasons.values():
            seen.update(map(str, reasons))

    def _without_repeats(self, addressees: list[Addressee]) -> list[Addressee]:
        owners = event_keys_of(self._campaign, addressees)
        taken = IdempotencyKey.objects.filter(key__in=owners).values_list("key", flat=True)
        repeats = {owners[key] for key in taken}
        self._on_every_channel([DUPLICATE] * len(repeats))
        return [to for to in addressees if to.person.id not in repeats]


def _channels_of(send: Campaign) -> list[str]:
    return [*([Channel.IN_APP.value] if send.plan.inbox else []), *send.plan.outside_channels]


def _use_addresses(used: set[int], keys: Mapping[int, int]) -> set[int]:
    repeated = used.intersection(keys)
    used.update(keys)
    return repeated


def _reasons_by_person(plan: Plan, channel: str, entries: list[NewEntry]) -> dict[int | None, str]:
    """Someone with several devices is reached if any of them is."""
    going = (entry.address for entry in entries if entry.status == Status.PENDING)
    mandatory, tenant = plan.notification.mandatory, plan.notification.tenant
    listed = suppressed(plan.app, channel, going, mandatory=mandatory, tenant=tenant)
    reasons: dict[int | None, str] = {}
    for entry in entries:
        if entry.status != Status.PENDING:
            reasons.setdefault(entry.recipient_id, str(entry.reason))
        elif entry.address in listed:
            reasons.setdefault(entry.recipient_id, Reason.SUPPRESSION_LIST.value)
        else:
            reasons[entry.recipient_id] = _REACHED
    return reasons


def _reach(seen: Counter[str], total: int) -> Reach:
    scale = total / (seen.total() or 1)
    skipped = {reason: round(n * scale) for reason, n in seen.most_common() if reason != _REACHED}
    return Reach(reach=max(total - sum(skipped.values()), 0), skipped=skipped)


def sample_for(campaign: Campaign, to: Addressee) -> Sample:
    shown = {}
    plan = campaign.plan
    for channel in plan.shown_on:
        has_link = not (plan.notification.mandatory or channel == Channel.IN_APP)
        link = {"unsubscribe_url": SAMPLE_LINK} if has_link else {}
        if channel == Channel.EMAIL:
            reader = Reader(to.values, link.get("unsubscribe_url"), to.person.locale)
            content = render_mail(to.snapshot, reader, plan.app.locale, is_broadcast=True)
        else:
            (content,) = render(to.snapshot, channel, [{**(to.values or {}), **link}])
        if not isinstance(content, RenderFailure):
            shown[str(channel)] = content.model_dump(mode="json", exclude_defaults=True)
    return Sample(
        recipient=to.person.external_id,
        locale=to.snapshot.locale,
        variant=to.snapshot.variant,
        content=next(iter(shown.values()), {}),
        channels=shown,
    )
