"""Sends a step's message to a destination once for each trigger, by a mark on the trigger's row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from channels.accounts.selectors import sender_for
from channels.accounts.tenants import load_accounts, named_account
from channels.models import Account
from core.content import Destination
from core.db.rows import load_rows
from core.db.sql import Queries, as_array, as_json
from core.errors import Invalid, NotifyError, Unavailable
from core.models import App, Notification
from core.models.rows import RecipientRow
from core.rendering import RenderFailure, evaluate, freeze_values
from core.schemas import Code, ExternalId, Input, parse
from core.validation.addresses import MAX_URL_LENGTH
from core.vocabulary import Channel
from notify.pipeline.routing import Addressee
from notify.recipients.schemas import normalize_address
from notify.tenants.selectors import tenant_of
from notify.workflows.models import StepEvent, Trigger
from notify.workflows.sending.faulty_events import digest_data, fail_faulty, find_faults
from notify.workflows.sending.messages import (
    NO_CHANNEL_LEFT,
    Message,
    Origin,
    compose,
    render_failures,
    write,
)
from notify.workflows.steps.base import Expression
from notify.workflows.steps.progress import MAX_EVENTS, MAX_EVENTS_BYTES, Progress, TriggerRow
from outbox.accounts.choice import destination_choice

# How long a run stands back for another worker that is sending its trigger.
STAND_BACK = timedelta(milliseconds=200)

queries = Queries(__file__)


class StepDestination(Input):
    """A place that gets the message once for the trigger, in place of each recipient."""

    account: Code | None = None
    channel: Channel | None = Field(None, description="The tenant's account on this channel.")
    address: str | None = Field(None, min_length=1, max_length=MAX_URL_LENGTH)
    address_from: Expression | None = Field(None, description="Over `tenant` and `data`.")
    kind: Literal["direct", "group"] | None = None
    thread: ExternalId | None = None

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        if bool(self.account) == bool(self.channel):
            raise ValueError("Give one of account and channel.")
        if self.channel == Channel.IN_APP:
            raise ValueError("The inbox is no destination.")
        if self.address and self.address_from:
            raise ValueError("Give address or address_from, not both.")
        return self


class _Group(NamedTuple):
    """Runs that have the same triggers yet to send."""

    runs: list[Progress]
    trigger_ids: tuple[int, ...]
    listed: list[TriggerRow]  # The first of them, as many as a digest lists.

    @property
    def data(self) -> dict[str, Any]:
        if not self.runs[0].gathered:
            return self.listed[0].data
        return digest_data([each.data for each in self.listed], len(self.trigger_ids))


class _Unreachable(Exception):
    """Why the step is skipped."""


def send_once(app: App, template: str, to: StepDestination, runs: Sequence[Progress]) -> None:
    """`runs` all stand at one step of one version."""
    if not runs:
        return
    mark = runs[0].step_names[runs[0].step] or str(runs[0].step)
    members = _members(runs)
    groups = _with_triggers(_claim(mark, runs, members))
    load_accounts((app, group.runs[0].tenant) for group in groups)
    origins = load_rows(Notification, Origin, {group.trigger_ids[0] for group in groups})
    composed = []
    for group, address in zip(groups, _addresses(app, to, groups), strict=True):
        try:
            origin = origins.get(group.trigger_ids[0])
            composed.append((group, _compose(app, template, to, group, address, origin)))
        except _Unreachable as why:
            for progress in group.runs:
                progress.skip(str(why))
        except Unavailable:
            raise
        except NotifyError as error:
            for progress in group.runs:
                progress.fail(error.message)

    failures = render_failures([message for _, message in composed])
    messages = []
    for group, message in composed:
        if problem := _problem(message, failures):
            _fail(group, message, members, problem)
        else:
            messages.append(message)
    write(app, messages)
    rows = [
        {"id": trigger_id, "message": message.plan.notification.id}
        for message in messages
        for trigger_id in message.trigger_ids
    ]
    if rows:
        queries.execute("mark_sent", mark=mark, rows=as_json(rows))


def message_to_destination(
    app: App, template: str, to: StepDestination, progress: Progress
) -> Message | None:
    """What a run whose triggers are all alike would send. Nothing is locked, marked or stored."""
    count = progress.gathered.count if progress.gathered else 1
    group = _Group([progress], (progress.trigger.id,) * count, [progress.trigger] * count)
    try:
        message = _compose(app, template, to, group, _addresses(app, to, [group])[0], None)
    except _Unreachable as why:
        progress.skip(str(why))
        return None
    if problem := _problem(message, render_failures([message])):
        progress.fail(problem)
        return None
    return message


def _members(runs: Sequence[Progress]) -> dict[int, dict[int, int]]:
    """For each run: the triggers that it stands for, oldest first, each with its own run."""
    members = {p.run.id: {} if p.gathered else {p.trigger.id: p.run.id} for p in runs}
    if digests := [progress.run.id for progress in runs if progress.gathered]:
        rows = queries.rows("digest_members", ids=as_array(digests), now=runs[0].now)
        for carrier_id, run_id, trigger_id in rows:
            members[carrier_id][trigger_id] = run_id
    return members


def _claim(
    mark: str, runs: Sequence[Progress], members: Mapping[int, Mapping[int, int]]
) -> Iterator[tuple[tuple[int, ...], list[Progress]]]:
    """The runs that are to send now, with their triggers locked. The rest go on, or stay due."""
    ids = {trigger_id for each in members.values() for trigger_id in each}
    sent = dict(queries.rows("sent_triggers", mark=mark, ids=as_array(ids)))
    free: set[int] = set()
    if unsent := ids - sent.keys():
        for trigger_id, message_id in queries.rows("lock_unsent", mark=mark, ids=as_array(unsent)):
            if message_id:
                sent[trigger_id] = message_id
            else:
                free.add(trigger_id)

    waiting = defaultdict(list)
    for progress in runs:
        own = members[progress.run.id]
        if left := tuple(trigger_id for trigger_id in own if trigger_id not in sent):
            waiting[left].append(progress)
        elif own:
            progress.note(StepEvent.SENT, notification_id=sent[next(iter(own))])
            progress.go_on()
        else:  # Cancelled just now, which the next batch will see.
            progress.wake_at = progress.now + STAND_BACK
    taken: set[int] = set()
    # The largest digest goes first, so that those within it need no message of their own.
    for left in sorted(waiting, key=len, reverse=True):
        if not free.issuperset(left):
            for progress in waiting[left]:
                progress.wake_at = progress.now + STAND_BACK
        elif taken.isdisjoint(left):
            taken.update(left)
            yield left, waiting[left]


def _with_triggers(claims: Iterator[tuple[tuple[int, ...], list[Progress]]]) -> list[_Group]:
    """A target's own data is left out: a destination has other readers."""
    claimed = list(claims)
    ids = [pk for left, runs in claimed if runs[0].gathered for pk in left[:MAX_EVENTS]]
    sizes = dict(Trigger.objects.filter(pk__in=ids).values_list("pk", "data_bytes"))
    fitting = {left: list(_fitting(left, sizes)) for left, runs in claimed if runs[0].gathered}
    rows = load_rows(Trigger, TriggerRow, [pk for each in fitting.values() for pk in each])
    return [
        _Group(runs, left, [rows[pk] for pk in fitting[left]] if left in fitting else [first])
        for left, runs in claimed
        for first in [runs[0].trigger]
    ]


def _fitting(ids: Sequence[int], sizes: Mapping[int, int]) -> Iterator[int]:
    used = 0
    for pk in ids[:MAX_EVENTS]:
        if (used := used + sizes[pk]) > MAX_EVENTS_BYTES:
            return
        yield pk


def _addresses(app: App, to: StepDestination, groups: Sequence[_Group]) -> list[Any]:
    if not (to.address_from and groups):
        return [to.address] * len(groups)
    contexts = [
        group.data | {"data": group.listed[0].data, "tenant": tenant and tenant.variable}
        for group in groups
        for tenant in [tenant_of(app, group.runs[0].tenant)]
    ]
    return evaluate(to.address_from, contexts)


def _compose(
    app: App, template: str, to: StepDestination, group: _Group, address: Any, origin: Origin | None
) -> Message:
    first, trigger = group.runs[0], group.listed[0]
    account = _account(app, to, first.tenant)
    is_only = len(group.trigger_ids) == 1
    channels = [Channel(account.channel)]
    message = compose(
        app, template, channels, first, trigger, origin, group.data, is_only_trigger=is_only
    )
    if not message.plan.outside_channels:
        raise _Unreachable(NO_CHANNEL_LEFT)
    where, nobody = _destination(to, account, address), RecipientRow()
    snapshot = message.content.snapshot_for(message.locale)
    values = freeze_values(snapshot, nobody, None, locale=message.locale)
    message.addressees = [Addressee(nobody, snapshot, values, destination=where)]
    message.runs, message.trigger_ids = group.runs, group.trigger_ids
    return message


def _account(app: App, to: StepDestination, tenant: str) -> Account:
    owner = f"The tenant {tenant!r}" if tenant else "This app"
    if to.account:
        if account := named_account(app, to.account, tenant):
            return account
        raise _Unreachable(f"{owner} has no account {to.account!r}.")
    choice = destination_choice(app, str(to.channel), tenant)
    if not choice.accounts:
        raise _Unreachable(choice.problem or f"{owner} has no {to.channel} account.")
    return choice.accounts[0]


def _destination(to: StepDestination, account: Account, address: Any) -> Destination:
    if to.address_from and (isinstance(address, RenderFailure) or not address):
        raise _Unreachable(f"It has no address: {address or f'{to.address_from} is empty'}")
    provider = sender_for(account).provider
    fields = {"account": account.code, "address": address, "kind": to.kind, "thread": to.thread}
    try:
        where = parse(Destination, {name: value for name, value in fields.items() if value})
        if where.address:
            where.address = normalize_address(account.channel, where.address)
            provider.check_address(where.address)
        elif provider.needs_address:
            raise _Unreachable(f"The account {account.code!r} needs an address.")
    except (Invalid, ValueError) as error:
        why = error.message if isinstance(error, Invalid) else error
        raise _Unreachable(f"Its address cannot be used: {why}") from None
    return where


def _problem(message: Message, failures: Mapping[int, RenderFailure]) -> str:
    try:
        message.content.check_data()
    except NotifyError as error:
        return error.message
    failure = failures.get(id(message.addressees[0]))
    return message.problem(failure) if failure else ""


def _fail(
    group: _Group, message: Message, members: Mapping[int, Mapping[int, int]], problem: str
) -> None:
    faults = dict.fromkeys(group.trigger_ids, problem)
    if len(group.trigger_ids) > 1:
        events = {each.id: each.data for each in group.listed}
        faults = find_faults(message, RecipientRow(), events, len(group.trigger_ids))
    for progress in group.runs:
        own = members[progress.run.id]
        fail_faulty(progress, {own[pk]: why for pk, why in faults.items()}, problem)
