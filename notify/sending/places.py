"""Which addresses, through which accounts, reach one person on one channel. Pure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from channels import capture
from channels.accounts import accounts_of, sender_for
from core.models import Address, App, Recipient
from core.revision import per_revision
from core.vocabulary import Channel
from outbox.states import Reason

# These have a field on the recipient, and fail over, so their entries need not name an account.
ADDRESS_FIELDS: dict[str, str] = {Channel.EMAIL: "email", Channel.SMS: "phone"}


class Door(NamedTuple):
    """What routing needs to know of an account."""

    id: int
    code: str
    provider: str
    needs_address: bool


class Place(NamedTuple):
    address: str = ""
    account_id: int | None = None
    reason: str = ""  # Why it cannot be served, if it cannot.


@per_revision
def doors_of(app: App) -> Mapping[str, Sequence[Door]]:
    """By channel, the accounts that may write to a person: enabled ones first, then by rank."""
    doors = defaultdict(list)
    for account in sorted(accounts_of(app).values(), key=lambda account: not account.enabled):
        provider = sender_for(account).provider
        if not provider.destinations_only:
            door = Door(account.pk, account.code, account.provider, provider.needs_address)
            doors[account.channel].append(door)
    return dict(doors)


class Places:
    """Finds places on one channel."""

    def __init__(self, app: App, channel: str, named_account: str, is_capturing: bool) -> None:
        doors = doors_of(app).get(channel, ())
        self._doors = [door for door in doors if named_account in ("", door.code)]
        self._channel = channel
        self._field = ADDRESS_FIELDS.get(channel)
        self._is_named = bool(named_account)
        self._no_account = "" if is_capturing else Reason.NO_ACCOUNT

    def of(self, person: Recipient, addresses: Sequence[Address]) -> list[Place]:
        """At least one place; one with a reason when the person cannot be reached."""
        own = [each for each in addresses if each.channel == self._channel]
        places = [self._through(each.address, each.provider, each.account) for each in own]
        if self._field:
            address = getattr(person, self._field)
            return places or [
                self._through(address) if address else Place(reason=Reason.NO_ADDRESS)
            ]
        if self._is_named:
            places = [place for place in places if not place.reason]
        # An account that is itself the place goes by the person's id. A gateway adds to devices.
        if person.id and (not places or self._channel == Channel.PUSH):
            places += [Place("", door.id) for door in self._doors if not door.needs_address][:1]
        return places or [self._nowhere(person)]

    def _through(self, address: str, provider: str = "", account: str = "") -> Place:
        fitting = (
            d for d in self._doors if provider in ("", d.provider) and account in ("", d.code)
        )
        if self._channel == Channel.PUSH:
            fitting = (door for door in fitting if door.needs_address)
        door = next(fitting, None)
        if door is None:
            return Place(address, reason=self._no_account)
        is_pinned = not self._field or self._is_named or provider or account
        return Place(address, door.id if is_pinned else None)

    def _nowhere(self, person: Recipient) -> Place:
        if not self._doors and (
            self._no_account or (self._channel == Channel.WEBHOOK and person.id)
        ):
            return Place(reason=self._no_account)
        return Place(reason=Reason.NO_ADDRESS)


_places = per_revision(Places)


def places_on(app: App, channel: str, named_account: str = "") -> Places:
    return _places(app, channel, named_account, capture.is_on(app))
