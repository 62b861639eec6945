"""A person reads and changes their own preferences."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from django.db import transaction
from django.db.models.functions import Now
from pydantic import Field

from core.db.deadlocks import retry_deadlocks
from core.errors import Invalid
from core.models import App, Recipient
from core.preferences import ANY_TYPE, MAX_TYPES, Preferences, QuietHours
from core.schemas import Code, Input, Output
from core.vocabulary import OUTSIDE_CHANNELS, Channel, Origin
from notify.preferences import timing, topics
from notify.preferences.consents.actions import record
from notify.preferences.consents.people import Person, usual_channels
from notify.preferences.consents.shape import Answers, answers_in, as_types
from notify.preferences.consents.verdict import (
    ALL,
    BROADCASTS,
    BROADCASTS_WITHOUT_TOPIC,
    Key,
    Message,
)
from notify.preferences.consents.vocabulary import ConsentSource, Subject
from notify.preferences.digest_schedule import types_with_choice
from notify.preferences.held_entries import retime
from notify.preferences.models import NotificationType, Topic
from notify.preferences.signals import Leaving, joined_in_person, unsubscribed
from notify.tenants.first_use import hold_tenant

MAX_TOPICS_A_CHANGE = 200
NO_QUIET_HOURS = QuietHours(start="00:00", end="00:00")


class ChannelChoice(Input):
    type: Code
    channel: Channel
    enabled: bool


class PreferencesChange(Preferences):
    topics: dict[Code, bool] = Field(
        {}, max_length=MAX_TOPICS_A_CHANGE, description="Join or leave topics in `available`."
    )
    channels: list[ChannelChoice] = Field(
        [],
        max_length=MAX_TYPES * len(OUTSIDE_CHANNELS),
        description="Turn one channel of one type on or off, and change nothing else.",
    )
    broadcasts: bool | None = Field(None, description="Stop all broadcasts, or end such a stop.")


class AvailableType(Output):
    code: str
    name: str
    channels: list[Channel]
    optional_channels: list[Channel]
    mandatory: bool
    enabled: bool = Field(description="As it stands, the defaults included.")
    selected_channels: list[Channel] = Field(description="Those that the person now gets.")
    muted: bool = Field(description="Its inbox copies raise no badge.")
    offers_digest: bool = Field(description="A workflow follows the person's `digest` for it.")
    digest: dict[str, Any] | None = Field(description="As it stands. Null: as the workflow says.")


class AvailableTopic(Output):
    code: str
    name: str
    subscribed: bool


class Available(Output):
    types: list[AvailableType]
    topics: list[AvailableTopic]
    broadcasts: bool = Field(description="False when they have opted out of broadcasts.")


class PreferencesOut(Output):
    quiet_hours: dict[str, str] | None
    timezone: str = Field(
        description="Where `quiet_hours` apply: their own zone, else the person's, else the app's."
    )
    types: dict[str, dict[str, Any]]
    available: Available
    tenant: str | None = Field(description="Where these hold. Null: in the whole app.")


def read_preferences(app: App, external_id: str, tenant: str = "") -> PreferencesOut:
    """The person's choices over the defaults. Someone not yet stored has made none."""
    recipient = Recipient.objects.filter(app=app, external_id=external_id).first() or Recipient()
    person = Person(app, recipient, tenant=tenant)
    types = as_types(app, person.own, person.defaults)
    if ALL in person.opt_outs:
        types.setdefault(ANY_TYPE, {})["enabled"] = False
    with_digest = types_with_choice(app)
    shown = reduce(timing.laid_over, person.settings, {"types": types})
    hours = shown.get("quiet_hours")
    if hours and hours["start"] == hours["end"]:
        hours = None
    return PreferencesOut(
        quiet_hours=hours or None,
        timezone=(hours or {}).get("timezone") or recipient.timezone or app.timezone,
        types=shown.get("types", {}),
        available=Available(
            types=[_available(person, kind, kind.code in with_digest) for kind in person.types()],
            topics=[
                AvailableTopic(
                    code=t.code, name=t.name or t.code, subscribed=t.code in person.topics_joined
                )
                for t in person.topics()
            ],
            broadcasts=not has_stopped_broadcasts(person),
        ),
        tenant=tenant or None,
    )


def has_stopped_broadcasts(person: Person) -> bool:
    return BROADCASTS in person.opt_outs or BROADCASTS_WITHOUT_TOPIC in person.opt_outs


def _available(person: Person, kind: NotificationType, offers_digest: bool) -> AvailableType:
    usual = usual_channels(person.app, kind)
    offered = dict.fromkeys([*usual, *kind.optional_channels])
    return AvailableType(
        code=kind.code,
        name=kind.name or kind.code,
        channels=usual,
        optional_channels=kind.optional_channels,
        mandatory=kind.mandatory,
        enabled=person.is_enabled(Message(kind.code, mandatory=kind.mandatory)),
        selected_channels=[channel for channel in offered if person.has_selected(kind, channel)],
        muted=not kind.mandatory and bool(timing.setting(person.settings, kind.code, "muted")),
        offers_digest=offers_digest,
        digest=timing.setting(person.settings, kind.code, "digest"),
    )


def source_of(key_id: int | None) -> str:
    """A call with a recipient token comes from the person's own browser or phone."""
    return ConsentSource.API if key_id else ConsentSource.COMPONENT


@retry_deadlocks
@transaction.atomic
def change_preferences(
    app: App,
    external_id: str,
    change: PreferencesChange,
    source: str = ConsentSource.API,
    tenant: str = "",
) -> None:
    recipient, _ = Recipient.objects.select_for_update(no_key=True).get_or_create(
        app=app, external_id=external_id
    )
    person = Person(app, recipient, tenant=tenant)
    if change.topics:
        offered = {topic.code for topic in person.topics()}
        if unknown := change.topics.keys() - offered:
            raise Invalid.field(f"topics.{min(unknown)}", "No such public topic.")
    _change_timing(person, recipient, change)
    answers = answers_in(change, person.own) | channel_answers(person, change.channels)
    if change.broadcasts is not None:
        answers |= broadcast_answers(person, change.broadcasts)
    decide(person, answers, change.topics, source)
    hold_tenant(app.pk, tenant)


def _change_timing(person: Person, recipient: Recipient, change: Preferences) -> None:
    app, tenant = person.app, person.tenant
    is_cleared = "quiet_hours" in change.model_fields_set and change.quiet_hours is None
    weaker = person.settings[1:] if tenant else [app.default_preferences]
    if is_cleared and any("quiet_hours" in each for each in weaker):
        change = change.model_copy(update={"quiet_hours": NO_QUIET_HOURS})
    if tenant:
        stored = timing.changed_in(tenant, recipient.preferences, change)
    else:
        stored = timing.changed(recipient.preferences, change, Origin.PERSON)
    Recipient.objects.filter(pk=recipient.pk).update(preferences=stored, updated_at=Now())
    if stored != recipient.preferences:
        retime(app, [recipient.pk])


def channel_answers(person: Person, choices: Sequence[ChannelChoice]) -> Answers:
    """Turning on one channel of a type that is off turns on that channel alone."""
    answers: Answers = {}
    for code in {each.type for each in choices if each.enabled}:
        kind = person.kind(code)
        if not person.is_enabled(Message(code)):
            offered = (*usual_channels(person.app, kind), *kind.optional_channels)
            still_off = (c for c in offered if c != Channel.IN_APP and not person.gets(kind, c))
            answers[Key.of_type(code)] = True
            answers |= {Key.of_type(code, channel): False for channel in still_off}
    return answers | {Key.of_type(each.type, each.channel.value): each.enabled for each in choices}


def broadcast_answers(person: Person, is_wanted: bool) -> Answers:
    if not is_wanted:
        return {BROADCASTS: False}
    # In a tenant, only a yes gets past an opt-out for the whole app.
    wider = replace(person, tenant="").opt_outs if person.tenant else {}
    return {key: key in wider or None for key in (BROADCASTS, BROADCASTS_WITHOUT_TOPIC)}


def decide(
    person: Person, answers: Answers, topic_choices: Mapping[str, bool], source: str
) -> None:
    """Record a person's own choices, and announce what they turned off. Lock a recipient first."""
    app, recipient, tenant = person.app, person.recipient, person.tenant
    touched = {code for key in answers if (code := key.type_code)}
    before = set(_what_is_on(person, touched))
    left = sorted(code for code in person.topics_joined if topic_choices.get(code) is False)

    found = Topic.objects.filter(app=app, code__in=topic_choices) if recipient else ()
    # The choice of a bare address, or about a topic that is gone, has no membership to change.
    # One in a tenant takes nobody off the list, which the whole app shares.
    others = topic_choices.keys() - {topic.code for topic in found if not tenant}
    answers = answers | {Key(Subject.TOPIC, code): topic_choices[code] for code in others}
    decisions = [person.decision(key, granted) for key, granted in answers.items()]
    record(app, decisions, source, tenant=tenant)
    if recipient and tenant:
        topics.add_in_person([(t, recipient.pk) for t in found if topic_choices[t.code]])
    elif recipient:
        topics.join(app, [(t, recipient.pk) for t in found if topic_choices[t.code]], source)
        topics.leave(app, [(t, recipient.pk) for t in found if not topic_choices[t.code]], source)
    for topic in found:
        if topic_choices[topic.code] and topic.code not in person.topics_joined:  # As it was read.
            joined_in_person.send(Topic, app=app, topic=topic, recipient=recipient)

    stopped = before - set(_what_is_on(replace(person), touched))
    leavings = [Leaving(app, recipient, topic=code, tenant=tenant) for code in left] + [
        Leaving(app, recipient, code, channel, tenant=tenant)
        for code, channel in sorted(stopped)
        if not (channel and (code, "") in stopped)
    ]
    for leaving in leavings:
        unsubscribed.send(Leaving, leaving=leaving)


def _what_is_on(person: Person, type_codes: Collection[str]) -> Iterator[tuple[str, str]]:
    """Of what the `unsubscribed` signal reports: each type as a whole, and its email."""
    for code in type_codes:
        if person.is_enabled(Message(code)):
            yield code, ""
        if not any(person.refusals(Message(code), Channel.EMAIL)):
            yield code, Channel.EMAIL.value
