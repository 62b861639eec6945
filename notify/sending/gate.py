"""The last word before an entry goes out: things may have changed while it waited."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from channels import capture
from channels.accounts import sender_for
from channels.suppressions import blocks, reasons_against
from core.models import Address, Recipient
from core.rows import load_rows
from core.vocabulary import Channel
from notify.preferences.hourly import Turn, over_limit
from notify.preferences.models import TopicMember
from notify.preferences.rules import wishes_for
from notify.preferences.unsubscribe import unsubscribe_url
from notify.recipients.addresses import addresses_of
from notify.sending.places import ADDRESS_FIELDS, Place, places_on
from notify.sending.routing import objection_to
from outbox.claimed import ClaimedEntry
from outbox.gate import Send, Suppress, Verdict
from outbox.states import Reason

READ_OF_A_PERSON = ("active", "preferences", "timezone", "email", "phone")


def check_entries(entries: Sequence[ClaimedEntry]) -> list[Verdict]:
    """A verdict for each entry, from a fixed number of queries."""
    ids = {entry.recipient_id for entry in entries if entry.recipient_id}
    people = load_rows(Recipient, ids, only=READ_OF_A_PERSON)
    in_doubt = {e.recipient_id for e in entries if e.recipient_id and _place_is_in_doubt(e)}
    addresses = addresses_of(in_doubt, {entry.channel for entry in entries})
    topics = _topic_choices(entries)

    verdicts: list[Verdict] = []
    turns: dict[int, Turn] = {}
    for index, entry in enumerate(entries):
        header, person = entry.notification, people.get(entry.recipient_id or 0)
        wishes = wishes_for(entry.app, person, header)
        if entry.recipient_id and not (person and person.active):
            verdicts.append(Suppress(Reason.INACTIVE))
        elif _has_left(entry, topics):
            verdicts.append(Suppress(Reason.PREFERENCE))
        else:
            objection = objection_to(header, wishes, entry.channel, entry.lease.taken_at)
            verdicts.append(objection or _send_to_place(entry, person, addresses))
            if person and wishes.hourly_limit and not entry.retry_count:
                turns[index] = Turn(header.id, person.id, header.type, wishes.hourly_limit)

    _stop_suppressed(entries, verdicts)
    turns = {index: turn for index, turn in turns.items() if isinstance(verdicts[index], Send)}
    refused = over_limit(set(turns.values()), entries[0].lease.taken_at)
    for index, turn in turns.items():
        if turn in refused:
            verdicts[index] = Suppress(Reason.FREQUENCY_LIMIT)
    return verdicts


def _place_is_in_doubt(entry: ClaimedEntry) -> bool:
    """A device may have changed hands, and an entry that an operator retried may lack a part."""
    if entry.channel in ADDRESS_FIELDS:
        return not entry.address
    if entry.account is None or not entry.lane.pinned:
        return True
    if entry.address:
        return entry.channel == Channel.PUSH
    return sender_for(entry.account).provider.needs_address


def _send_to_place(
    entry: ClaimedEntry, person: Recipient | None, addresses: Mapping[int, Sequence[Address]]
) -> Send | Suppress:
    place = Place(entry.address)
    if not entry.destination and _place_is_in_doubt(entry):
        person = person or Recipient()
        places = places_on(entry.app, entry.channel).of(person, addresses.get(person.id, ()))
        fitting = (each for each in places if entry.address in ("", each.address))
        place = next(fitting, Place(reason=Reason.NO_ADDRESS))
    if place.reason:
        return Suppress(place.reason)
    if not (entry.account or place.account_id or capture.is_on(entry.app)):
        return Suppress(Reason.NO_ACCOUNT)
    return Send(
        unsubscribe_url=_unsubscribe_url(entry, place.address),
        address=None if entry.address else place.address or None,
        account_id=None if entry.lane.pinned else place.account_id,
    )


def _unsubscribe_url(entry: ClaimedEntry, address: str) -> str | None:
    header = entry.notification
    # Every email carries one. Elsewhere only a template can show it, and only to a stored person.
    is_wanted = entry.channel == Channel.EMAIL or (header.template and entry.recipient_id)
    if header.mandatory or not is_wanted:
        return None
    return unsubscribe_url(entry.app, header, entry.recipient_id, address)


def _topic_choices(entries: Sequence[ClaimedEntry]) -> dict[tuple[int, str], bool]:
    """Whether each recipient of a topic's mail is still subscribed, by recipient and topic."""
    of_topics = [entry for entry in entries if entry.notification.topics]
    if not of_topics:
        return {}
    members = TopicMember.objects.filter(
        recipient__in={entry.recipient_id for entry in of_topics},
        topic__code__in={code for entry in of_topics for code in entry.notification.topics},
    )
    rows = members.values_list("recipient", "topic__code", "subscribed")
    return {(recipient_id, code): subscribed for recipient_id, code, subscribed in rows}


def _has_left(entry: ClaimedEntry, topics: Mapping[tuple[int, str], bool]) -> bool:
    header = entry.notification
    if header.mandatory or not (header.topics and entry.recipient_id):
        return False
    choices = {topics.get((entry.recipient_id, code)) for code in header.topics}
    return False in choices and True not in choices


def _stop_suppressed(entries: Sequence[ClaimedEntry], verdicts: list[Verdict]) -> None:
    going: dict[tuple[int, str], dict[int, str]] = defaultdict(dict)
    for index, (entry, verdict) in enumerate(zip(entries, verdicts, strict=True)):
        if isinstance(verdict, Send) and (address := verdict.address or entry.address):
            going[entry.app.pk, entry.channel][index] = address
    for (_, channel), by_index in going.items():
        listed = reasons_against(entries[min(by_index)].app, channel, by_index.values())
        for index, address in by_index.items() if listed else ():
            if blocks(listed.get(address, ()), mandatory=entries[index].notification.mandatory):
                verdicts[index] = Suppress(Reason.SUPPRESSION_LIST)
