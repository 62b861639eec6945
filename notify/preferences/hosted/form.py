"""The page's checkboxes: which there are, and what saving them changes.

The page posts which boxes were ticked when it was drawn. Only a box that the person changed is
saved, so a page that has been open for a while undoes nothing that happened since.
"""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from core.languages.catalogue import Strings
from core.vocabulary import OUTSIDE_CHANNELS, Channel
from notify.preferences.choices import (
    ChannelChoice,
    broadcast_answers,
    channel_answers,
    decide,
    has_stopped_broadcasts,
)
from notify.preferences.consents.people import Person, known_channels, usual_channels
from notify.preferences.consents.verdict import Key, Message
from notify.preferences.consents.vocabulary import ADDRESS_CHANNELS, ConsentSource
from notify.preferences.models import NotificationType, Topic
from notify.preferences.types import BROADCAST_TYPE, DEFAULT_TYPE
from outbox.accounts.choice import choose


class Box(NamedTuple):
    name: str
    value: str
    label: str
    is_ticked: bool
    hint: str = ""

    @property
    def id(self) -> str:
        return f"{self.name}={self.value}"


class TypeRow(NamedTuple):
    name: str
    boxes: list[Box]  # A mandatory type has none.


def name_of(kind: NotificationType, strings: Strings) -> str:
    key = {DEFAULT_TYPE: "type_general", BROADCAST_TYPE: "type_broadcast"}.get(kind.code)
    return kind.name or (strings.say(key) if key else kind.code)


class PreferencesForm:
    def __init__(self, person: Person, strings: Strings) -> None:
        self._person = person
        self._strings = strings

    @cached_property
    def types(self) -> list[TypeRow]:
        rows, say, gets = [], self._strings.say, self._person.gets
        for kind in self._person.types():
            boxes = [
                Box(f"type:{kind.code}", each.value, say(f"channel_{each}"), gets(kind, each))
                for each in self._channels_of(kind)
            ]
            if boxes:
                rows.append(TypeRow(name_of(kind, self._strings), [] if kind.mandatory else boxes))
        return rows

    def _channels_of(self, kind: NotificationType) -> list[Channel]:
        person = self._person
        offered = {*usual_channels(person.app, kind), *kind.optional_channels}
        is_stopped = kind.code in person.stopped_types
        is_sent = known_channels(person.app, kind) - {Channel.IN_APP, Channel.WEBHOOK}
        if not (is_stopped or (is_sent and person.recipient)):
            return []
        stopped = {each for each in offered if Key.of_type(kind.code, each) in person.opt_outs}
        wanted = (offered & self._reachable) | (stopped if person.recipient else set())
        # A type that is stopped as a whole needs a box, even if nothing could reach them now.
        if is_stopped and not wanted:
            wanted = offered
        return [each for each in OUTSIDE_CHANNELS if each in wanted]

    @cached_property
    def _reachable(self) -> set[str]:
        person = self._person
        channels = {channel for channel, _ in person.addresses}
        if person.recipient:
            channels.update(person.recipient.addresses.values_list("channel", flat=True))
            # Some accounts need only the person's id. A webhook of that kind is the app's own.
            others = set(OUTSIDE_CHANNELS) - {*ADDRESS_CHANNELS, Channel.WEBHOOK}
            channels.update(c for c in others if choose(person.app, c, "", "", False).accounts)
        return channels

    @cached_property
    def topics(self) -> list[Box]:
        boxes = [self._topic(topic) for topic in self._person.topics(with_private=True)]
        if has_stopped_broadcasts(self._person):
            boxes.append(Box("broadcasts", "on", self._strings.say("other_broadcasts"), False))
        return boxes

    def _topic(self, topic: Topic) -> Box:
        """Ticked when they are in it and no wider opt-out covers it. Types have their own boxes."""
        person, message = self._person, Message("", [topic.code], is_broadcast=True)
        is_ticked = topic.code in person.topics_joined and person.is_enabled(message)
        hint = ""
        if is_ticked and any(person.refusals(message._replace(type=BROADCAST_TYPE), Channel.EMAIL)):
            name = name_of(person.kind(BROADCAST_TYPE), self._strings)
            hint = self._strings.say("topic_needs_type", type=name)
        return Box("topic", topic.code, topic.name or topic.code, is_ticked, hint)

    @property
    def boxes(self) -> list[Box]:
        return [*(box for row in self.types for box in row.boxes), *self.topics]

    @property
    def ticked(self) -> str:
        return " ".join(box.id for box in self.boxes if box.is_ticked)

    def save(self, was_ticked: Collection[str], is_ticked: Collection[str]) -> None:
        """Each holds the ids of boxes."""
        changed = [box for box in self.boxes if (box.id in was_ticked) != (box.id in is_ticked)]
        channels = [
            ChannelChoice(
                type=box.name.removeprefix("type:"),
                channel=Channel(box.value),
                enabled=box.id in is_ticked,
            )
            for box in changed
            if box.name.startswith("type:")
        ]
        answers = channel_answers(self._person, channels)
        if any(box.name == "broadcasts" for box in changed):
            answers |= broadcast_answers(self._person, is_wanted=True)
        topics = {box.value: box.id in is_ticked for box in changed if box.name == "topic"}
        decide(self._person, answers, topics, ConsentSource.PAGE)
