"""Topics and who is in them. An app adds and removes; someone who left needs a fresh yes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from pydantic import Field, field_validator

from core.db.deadlocks import retry_deadlocks
from core.db.lookups import change, unique
from core.db.pagination import PageQuery
from core.db.sql import Queries, as_array
from core.errors import Conflict, Invalid
from core.models import App, Recipient
from core.schemas import BlankAsNull, Code, ExternalId, Input, Label, Output
from core.vocabulary import REPLACEABLE_BY, Origin
from notify.preferences.consents.actions import Decision, record
from notify.preferences.consents.locking import lock_recipients
from notify.preferences.consents.selectors import topics_left
from notify.preferences.consents.verdict import PERSONAL, Key
from notify.preferences.consents.vocabulary import ConsentSource, Subject
from notify.preferences.models import Topic, TopicKind, TopicMember
from notify.preferences.signals import members_removed, welcome_chosen

MAX_SUBSCRIBERS_A_CALL = 10_000

_OF_THE_APP = (Origin.UNKNOWN, Origin.SEND, Origin.PUT, Origin.API)

queries = Queries(__file__)

Membership = tuple[Topic, int]  # With a recipient's key.


class TopicChange(Input):
    name: Label = ""
    public: bool = False
    kind: TopicKind = Field(TopicKind.LIST, description="A send reaches only `watchers`.")
    signup: bool = Field(False, description="Anyone may ask to join, and confirms by email.")
    welcome_workflow: Code | Literal[""] | None = Field(
        "", description="Starts once for each person who confirms, or joins by themselves."
    )

    @field_validator("welcome_workflow")
    @classmethod
    def _null_clears(cls, code: str | None) -> str:
        return code or ""


class TopicIn(TopicChange):
    code: Code


class TopicOut(Output):
    code: str
    name: str
    public: bool
    kind: TopicKind
    signup: bool
    signup_url: str | None = Field(description="The hosted page, and the action of a form.")
    welcome_workflow: BlankAsNull
    created_at: datetime


class TopicQuery(PageQuery):
    kind: TopicKind | None = None
    recipient: str | None = Field(None, description="Only the topics that this person is in.")


class Subscribers(Input):
    recipients: list[ExternalId] = Field(max_length=MAX_SUBSCRIBERS_A_CALL)
    resubscribe: bool = Field(False, description="They said yes anew: add those who had left, too.")
    kind: TopicKind | None = Field(
        None,
        description="The topic's. A new one is by default a `list` if the key has the `manage` "
        "scope, and else `watchers`.",
    )


class SubscribersChanged(Output):
    added: int = 0
    removed: int = 0
    unknown: list[str] = Field([], description="Ids that name no recipient.")
    left: list[str] = Field([], description="Ids of those who had left the topic, and stay out.")


class Added(NamedTuple):
    new: int
    kept_out: list[Membership]


def matching(app: App, query: TopicQuery) -> QuerySet[Topic]:
    found = Topic.objects.filter(query.as_filter(recipient=None), app=app).prefetch_related("app")
    if query.recipient is None:
        return found
    person = Recipient.objects.filter(app=app, external_id=query.recipient).values("pk")[:1]
    return found.filter(pk__in=TopicMember.objects.filter(recipient=person).values("topic"))


def check_topic(fields: Mapping[str, Any]) -> None:
    if fields["kind"] != TopicKind.WATCHERS:
        return
    if fields["public"]:
        raise Invalid.field("public", 'A watchers topic cannot be public. Give "kind": "list".')
    for name in ("signup", "welcome_workflow"):
        if fields[name]:
            raise Invalid.field(name, 'A watchers topic cannot have this. Give "kind": "list".')


def check_welcome(app: App, code: str | None) -> None:
    """Apart from `check_topic`, since a manifest's workflows follow its topics."""
    if code:
        welcome_chosen.send(Topic, app=app, code=code)


def change_topic(topic: Topic, fields: Mapping[str, Any]) -> Topic:
    check_topic({**vars(topic), **fields})
    return change(topic, fields)


def kind_for(app: App, code: str, asked: TopicKind | None, *, may_manage: bool) -> str:
    """The kind of the topic whose subscribers a call changes, or that the call would make."""
    stored = Topic.objects.filter(app=app, code=code).values_list("kind", flat=True).first()
    if stored and asked and stored != asked:
        raise Conflict(f"The topic {code!r} is of the kind {stored}. A PATCH of it changes that.")
    return stored or asked or (TopicKind.LIST if may_manage else TopicKind.WATCHERS)


def create_topic(app: App, topic: TopicIn) -> Topic:
    check_topic(dict(topic))
    with unique(f"The topic {topic.code!r}"):
        return Topic.objects.create(app=app, **dict(topic))


def topics_named(app: App, codes: Iterable[str], kind: str = TopicKind.LIST) -> dict[str, Topic]:
    """These topics, each made on first use, and then of this kind."""
    wanted = set(codes)
    found = {topic.code: topic for topic in Topic.objects.filter(app=app, code__in=wanted)}
    if missing := sorted(wanted - found.keys()):
        new = [Topic(app=app, code=code, kind=kind) for code in missing]
        Topic.objects.bulk_create(new, ignore_conflicts=True)
        found |= {topic.code: topic for topic in Topic.objects.filter(app=app, code__in=missing)}
    return found


@retry_deadlocks
@transaction.atomic
def add_subscribers(
    app: App,
    code: str,
    external_ids: Collection[str],
    origin: str = Origin.API,
    *,
    resubscribe: bool = False,
    kind: str = TopicKind.LIST,
) -> SubscribersChanged:
    # Locked, so that someone who is leaving at this moment is not put back.
    known = lock_recipients(app.pk, external_ids)
    topic = topics_named(app, [code], kind)[code]
    wanted = [(topic, pk) for pk in known]
    if topic.is_watchers:  # Watching is no consent, and adds nothing to a person's history.
        added = add_members(app, wanted, "", origin)
        if resubscribe and added.kept_out:
            added = Added(added.new + join(app, added.kept_out, ConsentSource.API), [])
    elif resubscribe:
        added = Added(join(app, wanted, ConsentSource.API), [])
    else:
        added = add_members(app, wanted, ConsentSource.API, origin)
    return SubscribersChanged(
        added=added.new,
        unknown=sorted(set(external_ids) - set(known.values())),
        left=sorted(known[pk] for _, pk in added.kept_out),
    )


@retry_deadlocks
@transaction.atomic
def remove_subscribers(topic: Topic, external_ids: Collection[str]) -> int:
    keys = list(lock_recipients(topic.app_id, external_ids))
    members = topic.members.filter(recipient__in=keys)
    return members.delete()[0] if topic.is_watchers else _remove(members)


@retry_deadlocks
@transaction.atomic
def replace_subscribers(
    app: App,
    code: str,
    external_ids: Collection[str],
    *,
    resubscribe: bool = False,
    kind: str = TopicKind.LIST,
) -> SubscribersChanged:
    """Those who joined by themselves, or whom an import or an operator added, stay."""
    members = TopicMember.objects.filter(topic__app=app, topic__code=code, origin__in=_OF_THE_APP)
    staying = Recipient.objects.filter(app=app, external_id__in=external_ids)
    leaving = members.exclude(recipient__in=staying)
    if leavers := list(leaving.values_list("recipient__external_id", flat=True)):
        lock_recipients(app.pk, [*external_ids, *leavers])
    changed = add_subscribers(
        app, code, external_ids, Origin.PUT, resubscribe=resubscribe, kind=kind
    )
    changed.removed = leaving.delete()[0] if kind == TopicKind.WATCHERS else _remove(leaving)
    return changed


@retry_deadlocks
@transaction.atomic
def add_for_operator(topic: Topic, person: Recipient) -> Added:
    """The operator's word is not the person's yes, so someone who left stays out."""
    wanted = [(topic, pk) for pk in lock_recipients(topic.app_id, [person.external_id])]
    source = "" if topic.is_watchers else ConsentSource.OPERATOR
    return add_members(topic.app, wanted, source, Origin.OPERATOR)


def replace_topics(
    app: App, codes_by_recipient: Mapping[int, Collection[str]], origin: str
) -> None:
    """Replace the lists that sends and PUTs gave these recipients, who must be locked."""
    topics = topics_named(app, (code for codes in codes_by_recipient.values() for code in codes))
    wanted = {(topics[c].pk, pk): topics[c] for pk, cs in codes_by_recipient.items() for c in cs}
    members = TopicMember.objects.filter(
        recipient__in=list(codes_by_recipient), topic__kind=TopicKind.LIST
    )
    unwanted = [
        pk
        for pk, topic, owner, added_by in members.values_list("pk", "topic", "recipient", "origin")
        if not wanted.pop((topic, owner), None) and added_by in REPLACEABLE_BY[origin]
    ]
    if unwanted:
        _remove(members.filter(pk__in=unwanted))
    add_members(app, [(topic, pk) for (_, pk), topic in wanted.items()], ConsentSource.API, origin)


@retry_deadlocks
@transaction.atomic
def remove_for_operator(topic: Topic, keys: Collection[int], *, at_their_request: bool) -> int:
    """Only at their request is it a refusal, which keeps them out from then on."""
    if at_their_request:
        leavers = [(topic, pk) for pk in keys]
        return leave(topic.app, leavers, ConsentSource.OPERATOR, Origin.OPERATOR)
    members = topic.members.filter(recipient__in=keys)
    if topic.is_watchers:
        return members.delete()[0]
    return _remove(members, ConsentSource.OPERATOR, Origin.OPERATOR)


def add_members(app: App, wanted: Sequence[Membership], source: str, origin: str) -> Added:
    """Add people on someone else's word. Those who have left, under any id, stay out."""
    left = topics_left(app, {pk for _, pk in wanted})
    kept_out = [(topic, pk) for topic, pk in wanted if topic.code in left.get(pk, ())]
    return Added(_add(set(wanted).difference(kept_out), origin, source), kept_out)


def join(app: App, wanted: Sequence[Membership], source: str, origin: str = Origin.PERSON) -> int:
    """People's own yes, which ends an earlier leaving. Returns how many were not members."""
    record(app, _decisions(wanted, granted=True), source, origin)
    return _add(wanted, origin)


def add_in_person(wanted: Sequence[Membership]) -> int:
    """Add people whose yes in a tenant is already recorded."""
    return _add(wanted, Origin.PERSON)


def leave(app: App, leavers: Sequence[Membership], source: str, origin: str = Origin.PERSON) -> int:
    """People's own no, which outlasts whatever the app adds. Returns how many were members."""
    record(app, _decisions(leavers, granted=False), source, origin)
    return drop_members(leavers)


def drop_members(leavers: Sequence[Membership]) -> int:
    """Records no decision."""
    return _announce(queries.rows("remove_leavers", **_columns(leavers))) if leavers else 0


def _decisions(memberships: Iterable[Membership], *, granted: bool) -> list[Decision]:
    return [Decision(pk, Key(Subject.TOPIC, topic.code), granted) for topic, pk in memberships]


def _add(wanted: Collection[Membership], origin: str, history_source: str = "") -> int:
    if not wanted:
        return 0
    weaker: Sequence[str] = ()
    if origin in (*PERSONAL, Origin.API):
        weaker = [each for each in _OF_THE_APP if each != origin]
    (added,) = queries.column(
        "add_members",
        **_columns(wanted),
        origin=str(origin),
        weaker=[str(each) for each in weaker],
        source=str(history_source),
    )
    return int(added)


def _remove(
    members: QuerySet[TopicMember], source: str = ConsentSource.API, origin: str = Origin.API
) -> int:
    ids = as_array(members.values_list("pk", flat=True))
    return _announce(
        queries.rows("remove_members", ids=ids, source=str(source), origin=str(origin))
    )


def _announce(removed: Sequence[Any]) -> int:
    if removed:
        members_removed.send(Topic, memberships=removed)
    return len(removed)


def _columns(memberships: Collection[Membership]) -> dict[str, Any]:
    return {
        "topics": as_array(topic.pk for topic, _ in memberships),
        "recipients": as_array(pk for _, pk in memberships),
    }
