"""All that is stored about one person, as one streamed JSON object."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from django.db.models import F, QuerySet
from pydantic_core import to_json

from channels.capture import visibility
from channels.suppressions import soft_bounces
from channels.suppressions.actions import suppressions_of
from core.db.batching import in_batches
from core.models import App, Recipient
from inbox import presenters as inbox_presenters
from inbox.models import InboxMessage
from notify.preferences.consents import history
from notify.preferences.consents.selectors import topics_left
from notify.preferences.timing import by_tenant
from notify.privacy import mentions
from notify.privacy.addresses import former_addresses, nobody_elses
from notify.privacy.events import export_events
from notify.privacy.marks import Marks
from notify.privacy.own_part import OwnPart
from notify.privacy.workflow_runs import export_runs
from notify.recipients.addresses import all_addresses
from notify.recipients.selectors import present
from notify.segments.selectors import activity_of
from notify.sending.watchers.selectors import omissions_of, watches_of
from notify.signups.personal_data import pending_signups, welcomes_of
from outbox.models import Attempt, Entry
from outbox.operations import presenters as outbox_presenters

BATCH = 100


def export(app: App, recipient: Recipient) -> Iterator[bytes]:
    yield b'{"recipient":' + to_json(present([recipient])[0])
    for name, rows in _sections(app, recipient).items():
        yield b',"%s":[' % name.encode()
        for index, row in enumerate(rows):
            yield b"," * bool(index) + to_json(row)
        yield b"]"
    yield b"}"


def _sections(app: App, recipient: Recipient) -> dict[str, Iterable[Any]]:
    current = all_addresses(recipient)
    former = sorted(former_addresses(recipient) - set(current))
    own = OwnPart(recipient, Marks(recipient.external_id, [*current, *former]))
    addresses = [*current, *nobody_elses(app, recipient, former)]  # Those that erasure covers.
    texts = [text for _, text in addresses]
    sections: dict[str, Iterable[Any]] = {
        "former_addresses": [{"channel": channel, "address": text} for channel, text in former],
        "topics_left": sorted(topics_left(app, [recipient.pk]).get(recipient.pk, ())),
        "preferences_in_tenants": [
            {"tenant": tenant, **chosen}
            for tenant, chosen in by_tenant(recipient.preferences).items()
        ],
        "watching": watches_of(recipient),
        "left_out_of": omissions_of(recipient),
        "consents": _shown(history.history_of(app, recipient), history.present),
        "pending_signups": pending_signups(app, addresses),
        "welcomes": welcomes_of(recipient),
        "suppressions": [
            {"channel": channel, "address": address, **row}
            for channel, address in addresses
            for row in suppressions_of(app, address)
            .filter(channel=channel)
            .order_by("reason")
            .values("reason", "source", "tenant", "detail", "expires_at", "created_at")
        ],
        "soft_bounces": [
            {"channel": channel, "address": address, "count": row.count, "last_at": row.last_at}
            for channel, address in addresses
            if (row := soft_bounces.count_of(app, channel, address))
        ],
        "messages": _shown(
            InboxMessage.objects.filter(recipient=recipient), inbox_presenters.present
        ),
        "entries": _shown(Entry.objects.filter(recipient=recipient), partial(_entries, app, own)),
        "opens_and_clicks": activity_of(recipient),
        "captured": _captured(mentions.captured(app, recipient, texts), own),
        "sent_by_them": mentions.sent_by(app, recipient).values("type", "sender", "created_at"),
        "broadcasts_missed": mentions.broadcasts_missed(recipient).values(
            "outcome", "reason", "detail", name=F("broadcast__name")
        ),
        "channel_events": _channel_events(mentions.channel_events(app, texts), own),
    }
    return sections | export_runs(recipient, own) | export_events(app, own)


def _captured(messages: QuerySet[Any], own: OwnPart) -> Iterator[dict[str, Any]]:
    for row in _shown(messages, partial(map, visibility.exported)):
        yield row | {"content": own.content(row["content"])}


def _channel_events(events: QuerySet[Any], own: OwnPart) -> Iterator[dict[str, Any]]:
    ids = mentions.LEDGER_IDS
    for row in events.values("platform", "platform_type", *ids, "created_at"):
        yield dict(row) | {name: "" for name in ids if not own.marks.is_address(row[name])}


def _entries(app: App, own: OwnPart, entries: Sequence[Entry]) -> list[dict[str, Any]]:
    shown: dict[int, dict[str, Any]] = {
        entry.pk: {**dict(out), "values": entry.values, "attempts": []}
        | {"last_error": own.error(entry.last_error or None)}
        for entry, out in zip(entries, outbox_presenters.present(app, entries), strict=True)
    }
    rows = Entry.objects.filter(pk__in=shown)
    for entry_id, is_sensitive, content, data, payload in rows.values_list(
        "pk",
        "notification__sensitive",
        "snapshot__content",
        "snapshot__data",
        "notification__payload",
    ):
        message = {
            "content": own.content(content),
            "data": own.of(data),
            "payload": own.of(payload),
            "values": own.of(shown[entry_id]["values"]),
        }
        shown[entry_id] |= dict.fromkeys(message) if is_sensitive else message
    attempts = Attempt.objects.filter(entry__in=shown).order_by("pk")
    for entry_id, at, outcome, error in attempts.values_list("entry", "at", "outcome", "error"):
        shown[entry_id]["attempts"].append(
            {"at": at, "outcome": outcome, "error": own.error(error)}
        )
    return list(shown.values())


def _shown(rows: QuerySet[Any], show: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    return chain.from_iterable(map(show, in_batches(rows, BATCH)))
