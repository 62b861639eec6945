"""Finds entries by their address, through whoever has or had it.

An index of every entry's address would be paid for by every send. Those of recipients are reached
by `entry_by_recipient` instead, and the others by `entry_by_bare_address`.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import MD5, Lower

from core.models import Address, FormerAddress, Recipient
from core.validation.addresses import normalize_phone
from core.vocabulary import Channel
from outbox.models import Entry
from outbox.models.entries import ADDRESS_KEY, ADDRESS_KEY_LENGTH

MAX_HOLDERS = 1000  # Of each kind. A team may share an address.


class Holders(NamedTuple):
    """The keys of the recipients who have an address, and of those who only had it."""

    current: set[int]
    former: set[int]


def as_stored(address: str) -> str:
    """A number may be pasted with its spaces."""
    with suppress(ValueError):
        return normalize_phone(address) if address.startswith("+") else address
    return address


def holders_of(app_ids: Sequence[int], address: str) -> Holders:
    people = Recipient.objects.filter(app__in=app_ids, erased_at=None)
    by_field = (Q(lowered=Lower(Value(address))) & ~Q(email="")) | Q(phone=address)
    spellings = [MD5(Value(address)), MD5(Lower(Value(address)))]
    rows = Address.objects.alias(hash=MD5("address")).filter(app__in=app_ids, hash__in=spellings)
    is_device = Q(channel=Channel.PUSH)
    # One query for each partial index.
    current = {
        pk
        for found in (
            people.alias(lowered=Lower("email")).filter(by_field).values_list("pk"),
            rows.filter(is_device).values_list("recipient"),
            rows.exclude(is_device).values_list("recipient"),
        )
        for (pk,) in found[:MAX_HOLDERS]
    }
    had = FormerAddress.objects.alias(hash=MD5(Lower("address"))).filter(hash=spellings[1])
    former = people.filter(pk__in=had.values("recipient")).values_list("pk", flat=True)
    return Holders(current, set(former[:MAX_HOLDERS]) - current)


def entries_to(app_ids: Sequence[int], address: str, holders: Holders) -> QuerySet[Entry]:
    """Newest first by time: ordered by id, the planner would scan the table for their rows."""
    key = Lower(Value(address[:ADDRESS_KEY_LENGTH]))
    bare = Q(key=key, recipient=None) & ~Q(address="")
    found = bare | Q(recipient__in=holders.current | holders.former)
    entries = Entry.objects.alias(key=ADDRESS_KEY).filter(found, address__iexact=address)
    return entries.filter(app__in=app_ids).order_by("-created_at")
