"""Finds recipients, and shows them with their addresses and topics."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db.models import Func, Q, QuerySet, TextField, Value, prefetch_related_objects
from django.db.models.functions import Collate, Length, Lower
from django.db.models.lookups import Contains, GreaterThan

from core.db.pagination import PageQuery
from core.db.sql import SEARCH_SECONDS, time_limit
from core.models import App, Recipient
from core.revision import current_apps
from core.schemas import Label
from core.validation.addresses import Phone, normalize_phone
from notify.preferences import timing
from notify.preferences.consents.selectors import in_force
from notify.preferences.consents.shape import as_types
from notify.preferences.consents.verdict import by_key
from notify.preferences.models import TopicKind, TopicMember
from notify.recipients.schemas import RecipientOut

MAX_SEARCH_WORDS = 8
MAX_SEARCH_LENGTH = 320


class RecipientQuery(PageQuery):
    email: str | None = None
    phone: Phone | None = None
    topic: str | None = None
    active: bool | None = None
    q: Label | None = None


def recipients_of(app: App) -> QuerySet[Recipient]:
    return Recipient.objects.filter(app=app, erased_at=None)


def with_email(people: QuerySet[Recipient], email: str) -> QuerySet[Recipient]:
    """In any letter case, by the index `recipient_by_email`."""
    return people.exclude(email="").alias(lowered=Lower("email")).filter(lowered=email.lower())


def matching(app: App, query: RecipientQuery) -> QuerySet[Recipient]:
    people = recipients_of(app).filter(query.as_filter(email=None, topic=None, q=None))
    if query.email:
        people = with_email(people, query.email.strip())
    if query.topic:
        members = TopicMember.objects.filter(topic__app=app, topic__code=query.topic)
        people = people.filter(pk__in=members.values("recipient"))
    if query.q:
        fields = ("external_id", "name", "email", "phone")
        people = people.filter(Q(*((f"{f}__icontains", query.q) for f in fields), _connector=Q.OR))
    return people


def search(people: QuerySet[Recipient], text: str, limit: int) -> list[Recipient]:
    """Up to `limit` of `people` whose name, email, id or phone holds each word, in any case.

    Whoever has the text as their whole id, email or phone comes first. The others are found by
    one pass over the rows, which ends at `limit`. A trigram index would need an extension, and
    was measured at 40 µs for each person written, two thirds of what an import takes now.
    """
    people, text = people.filter(erased_at=None).order_by(), text.strip()[:MAX_SEARCH_LENGTH]
    if "\0" in text:
        return []
    if not text:
        return list(people.order_by("-pk")[:limit])
    with suppress(ValueError):  # A number may be pasted with its spaces.
        text = normalize_phone(text) if text.startswith("+") else text
    whole = Q(external_id=text) | (Q(lowered=text.lower()) & ~Q(email="")) | Q(phone=text)
    # The longest first: most rows fail it, and are spared the others.
    words = sorted(text.split(), key=len, reverse=True)[:MAX_SEARCH_WORDS]
    with time_limit(SEARCH_SECONDS):
        exact: list[Recipient] = list(people.alias(lowered=Lower("email")).filter(whole)[:limit])
        if exact and ("@" in text or text.startswith("+")):  # A whole address means that one.
            return exact
        others = people.filter(*map(_holds, words)).exclude(pk__in=[each.pk for each in exact])
        partial = list(others[: limit - len(exact)])
    return exact + sorted(partial, key=lambda each: (each.name or each.external_id).casefold())


def _holds(word: str) -> Any:
    """Lowering by the locale takes twice as long as by ASCII, so only what needs it gets it."""
    if all(char.isascii() or char.lower() == char.upper() for char in word):
        text = _joined("external_id", "name", "email", "phone")
        return Contains(Lower(Collate(text, "C")), word.lower())
    rest, lowered = _joined("external_id", "email"), Lower(Value(word))
    is_not_ascii = GreaterThan(Func(rest, function="octet_length"), Length(rest))
    in_rest = Q(is_not_ascii) & Q(Contains(Lower(Collate(rest, "default")), lowered))
    return Q(Contains(Lower("name"), lowered)) | in_rest


def _joined(*columns: str) -> Func:
    return Func(
        *columns, template="(%(expressions)s)", arg_joiner=" || ' ' || ", output_field=TextField()
    )


def present(people: Sequence[Recipient], *, with_secrets: bool = False) -> list[RecipientOut]:
    prefetch_related_objects(people, "addresses")
    members = TopicMember.objects.filter(recipient__in=people, topic__kind=TopicKind.LIST)
    topics = defaultdict(list)
    for recipient_id, code in members.values_list("recipient", "topic__code"):
        topics[recipient_id].append(code)
    preferences = preferences_of(people)
    return [
        RecipientOut.of(p, sorted(topics[p.pk]), preferences[p.pk], with_secrets=with_secrets)
        for p in people
    ]


def preferences_of(people: Sequence[Recipient]) -> dict[int, dict[str, Any]]:
    """What each has chosen, without the app's defaults."""
    choices = in_force([person.pk for person in people])
    apps = current_apps(person.app_id for person in people) if choices else {}
    shown = {}
    for person in people:
        own = by_key(choices.get(person.pk, ()))
        types = as_types(apps[person.app_id], own) if own else {}
        shown[person.pk] = timing.laid_over({"types": types}, timing.combined(person.preferences))
    return shown
