"""Finds the entries whose retry the suppression list would stop, and the rows that stop them."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.utils.translation import gettext as _

from channels.models import Suppression
from channels.suppressions.suppression_list import digest, in_force, suppressed
from core.locales import time_in_words
from core.models import Address, App, Recipient
from core.revision import current_apps
from outbox.models import Entry
from outbox.queue.current_addresses import AddressedEntry, changed_addresses
from outbox.queue.states import Reason
from outbox.vocabulary import Kind


def on_suppression_list(entry_ids: Collection[int]) -> set[int]:
    """Judged by the address that each would go to now, which may not be the one it has."""
    entries = Entry.objects.filter(pk__in=entry_ids, kind=Kind.MESSAGE).exclude(address="")
    rows = entries.values_list(*AddressedEntry._fields, "app", "tenant", "notification__mandatory")
    found = {AddressedEntry._make(row[:-3]): row[-3:] for row in rows}
    ids = {entry.recipient_id for entry in found if entry.recipient_id}
    people = Recipient.objects.only("email", "phone").in_bulk(ids)
    stored = defaultdict(list)
    for address in Address.objects.filter(recipient__in=ids).order_by("pk"):
        stored[address.recipient_id].append(address)
    successors = changed_addresses((e for e in found if e.recipient_id in people), people, stored)

    groups: dict[tuple[int, str, str, bool], dict[int, str]] = defaultdict(dict)
    for entry, (app_id, tenant, mandatory) in found.items():
        to = successors.get(entry.id, entry.address)
        groups[app_id, tenant, entry.channel, bool(mandatory)][entry.id] = to
    apps = current_apps(group[0] for group in groups)
    stopped: set[int] = set()
    for (app_id, tenant, channel, mandatory), addresses in groups.items():
        listed = suppressed(
            apps[app_id], channel, addresses.values(), mandatory=mandatory, tenant=tenant
        )
        stopped.update(entry_id for entry_id, to in addresses.items() if to in listed)
    return stopped


def listings_of(app: App, entries: Iterable[Entry]) -> dict[int, list[Suppression]]:
    """By entry that the list stopped, the rows that its address has there now. One query."""
    wanted = defaultdict(list)
    for entry in entries:
        if entry.reason == Reason.SUPPRESSION_LIST and entry.address:
            for tenant in {"", entry.tenant}:
                wanted[digest(app, entry.channel, entry.address, tenant)].append(entry.pk)
    found = defaultdict(list)
    for row in in_force().filter(digest__in=list(wanted)).order_by("pk"):
        for entry_id in wanted[bytes(row.digest)]:
            found[entry_id].append(row)
    return dict(found)


def describe_listing(row: Suppression) -> str:
    names = {"reason": row.get_reason_display(), "since": time_in_words(row.created_at)}
    if row.expires_at:
        names["until"] = time_in_words(row.expires_at)
        return _("%(reason)s, from %(since)s until %(until)s.") % names
    return _("%(reason)s, since %(since)s.") % names
