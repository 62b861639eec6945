"""Finds each receipt's entry. One that finds none is kept, and tried again for an hour."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, Value
from django.db.models.functions import Least, Now
from django.dispatch import receiver

from channels.accounts.tenants import account_with_id
from channels.hooks.signals import receipts_arrived
from channels.inbound import Receipt, ReceiptEvent
from channels.models import Account
from channels.suppressions.soft_bounces import SoftBounce
from channels.suppressions.suppression_list import digest
from channels.transport.redaction import identifier, shorten
from channels.vocabulary import SuppressionSource
from core import metrics
from core.db.sql import Queries, as_json, database_now
from core.models import App
from core.revision import current_apps
from core.vocabulary import Channel
from outbox.models import Entry, UnmatchedReceipt
from outbox.queue.states import Reason, Status
from outbox.receipts.rules import advance
from outbox.retry.soft_bounces import count_soft_bounces
from outbox.signals import CHANGE_FIELDS, EntryChange, FirstUse, announce_changes, entries_used
from outbox.tracking.links import MAX_URL_BYTES

KEPT_FOR = timedelta(hours=1)
LONGEST_WAIT = timedelta(minutes=1)
BATCH = 500

WRITTEN = (
    *("id", "status", "reason", "last_error", "error_class", "channel_msg_id"),
    *("sent_at", "delivered_at", "opened_at", "clicked_at"),
    *("complained_at", "unsubscribed_at", "clicked_links"),
)

queries = Queries(__file__)


@receiver(receipts_arrived)
@transaction.atomic
def apply_receipts(
    account: Account,
    receipts: Sequence[Receipt],
    source: str = SuppressionSource.HOOK,
    **signal: Any,
) -> None:
    app, now = current_apps([account.app_id])[account.app_id], database_now()
    rows = [_as_row(app, account, receipt, source, now) for receipt in receipts]
    identified = [receipt for receipt in rows if receipt.key or receipt.message_id]
    UnmatchedReceipt.objects.bulk_create(_apply(app, account.pk, identified), BATCH)


@transaction.atomic
def apply_to_account(app: App, account_id: int, receipts: Sequence[UnmatchedReceipt]) -> None:
    """For what Notify saw itself, and so names by key."""
    UnmatchedReceipt.objects.bulk_create(_apply(app, account_id, receipts), BATCH)


@transaction.atomic
def retry_unmatched() -> bool:
    """One batch. Returns whether more may be left."""
    due = UnmatchedReceipt.objects.filter(due_at__lte=Now()).order_by("due_at", "pk")
    locked = due.annotate(app_id=F("account__app")).select_for_update(skip_locked=True, of=["self"])
    receipts = list(locked[:BATCH])
    if not receipts:
        return False
    by_account = defaultdict(list)
    for receipt in receipts:
        by_account[receipt.app_id, receipt.account_id].append(receipt)
    apps = current_apps(app_id for app_id, _ in by_account)
    left = [
        receipt.pk
        for (app_id, account_id), own in by_account.items()
        for receipt in _apply(apps[app_id], account_id, own)
    ]
    kept = Q(pk__in=left, arrived_at__gt=Now() - KEPT_FOR)
    UnmatchedReceipt.objects.filter(~kept, pk__in=[receipt.pk for receipt in receipts]).delete()
    # Waiting as long again as it has waited doubles the interval each time.
    wait = Least(Now() - F("arrived_at"), Value(LONGEST_WAIT))
    UnmatchedReceipt.objects.filter(pk__in=left).update(due_at=Now() + wait)
    return len(receipts) == BATCH


def _apply(
    app: App, account_id: int, receipts: Sequence[UnmatchedReceipt]
) -> list[UnmatchedReceipt]:
    """Returns those that must wait."""
    matches = _match(app, account_id, receipts)
    # A leased entry is left to its worker, whose write-back would otherwise be refused.
    free = Entry.objects.filter(pk__in=[pk for pk in matches if pk], lease_token=None)
    entries = free.select_for_update(skip_locked=True).defer("values", "destination").in_bulk()
    before = {pk: _written(entry) for pk, entry in entries.items()}
    waiting, soft, first_links = [], dict[int, str](), dict[int, str]()
    for receipt, entry_id in zip(receipts, matches, strict=True):
        if entry_id is None or (entry := entries.get(entry_id)) is None:
            waiting.append(receipt)
        elif entry.channel != Channel.EMAIL or _is_addressee(app, receipt, entry):
            # A copy in `cc` shares the key, and its bounce says nothing of the entry's address.
            advance(entry, receipt.event, receipt.at, receipt.error, receipt.url)
            if receipt.event == ReceiptEvent.CLICKED:
                first_links.setdefault(entry.pk, receipt.url)
            entry.channel_msg_id = entry.channel_msg_id or receipt.message_id
            if receipt.soft_bounce:
                soft[entry.pk] = receipt.source
    if changed := [entry for pk, entry in entries.items() if _written(entry) != before[pk]]:
        rows = as_json([_written(entry) for entry in changed])
        queries.execute("store_receipts", rows=rows, ids=[entry.pk for entry in changed])
        announce_changes([_change(e) for e in changed if e.status != before[e.pk]["status"]])
        for entry in changed:
            _count(app, entry, before[entry.pk])
        if uses := list(_first_uses(changed, before, first_links)):
            entries_used.send(FirstUse, app=app, uses=uses)
        # Only the receipt that ends an entry counts, since receipts may repeat.
        ended = [e for e in changed if e.status == Status.DEAD != before[e.pk]["status"]]
        for source in sorted({soft[entry.pk] for entry in ended if entry.pk in soft}):
            bounced = [entry for entry in ended if soft.get(entry.pk) == source]
            account = account_with_id(app, account_id)
            tenant = account.tenant if account else bounced[0].tenant
            bounces = [SoftBounce(e.address, e.last_error, e.recipient_id, tenant) for e in bounced]
            count_soft_bounces(app, bounced[0].channel, bounces, source)
    return waiting


def _first_uses(
    changed: Sequence[Entry], before: dict[int, dict[str, Any]], links: dict[int, str]
) -> Iterator[FirstUse]:
    for entry in changed:
        if entry.opened_at and not before[entry.pk]["opened_at"]:
            yield FirstUse(_change(entry), is_click=False)
        if entry.clicked_at and not before[entry.pk]["clicked_at"]:
            yield FirstUse(_change(entry), is_click=True, url=links.get(entry.pk, ""))


def _count(app: App, entry: Entry, before: dict[str, Any]) -> None:
    if entry.opened_at and not before["opened_at"]:
        metrics.reads.add_on_commit(app.code, entry.type, entry.channel)
    if entry.reason == Reason.BOUNCED != before["reason"]:
        metrics.send_failures.add_on_commit(app.code, entry.type, entry.channel, Reason.BOUNCED)


def _match(app: App, account_id: int, receipts: Sequence[UnmatchedReceipt]) -> list[int | None]:
    """Each receipt's entry: by our key, else by the provider's id, and only within the account."""
    entries = Entry.objects.filter(account=account_id).order_by("-pk")
    keys = {receipt.key for receipt in receipts if receipt.key}
    by_key = dict(entries.filter(idempotency_key__in=keys).values_list("idempotency_key", "pk"))
    ids = {receipt.message_id for receipt in receipts if receipt.key not in by_key} - {""}
    by_id = defaultdict(list)
    named = entries.filter(channel_msg_id__in=ids).exclude(channel_msg_id="")
    for entry in named.only("channel", "address", "channel_msg_id"):
        by_id[entry.channel_msg_id].append(entry)

    def find(receipt: UnmatchedReceipt) -> int | None:
        if receipt.key and receipt.key in by_key:
            return by_key[receipt.key]
        # Some providers count ids for each conversation.
        alike = sorted(by_id[receipt.message_id], key=lambda e: not _is_addressee(app, receipt, e))
        return alike[0].pk if alike else None

    return [find(receipt) for receipt in receipts]


def _is_addressee(app: App, receipt: UnmatchedReceipt, entry: Entry) -> bool:
    named = bytes(receipt.address_digest)
    return not named or named == digest(app, entry.channel, entry.address)


def _as_row(
    app: App, account: Account, receipt: Receipt, source: str, now: datetime
) -> UnmatchedReceipt:
    address = shorten(receipt.address)
    at = receipt.at.replace(tzinfo=receipt.at.tzinfo or UTC) if receipt.at else now
    return UnmatchedReceipt(
        account_id=account.pk,
        event=receipt.event.value,
        key=_as_key(receipt.key),
        message_id=identifier(receipt.message_id),
        address_digest=digest(app, account.channel, address) if address else b"",
        error=shorten(receipt.error),
        soft_bounce=receipt.soft_bounce,
        source=source,
        url=_as_link(receipt.url),
        at=min(max(at, datetime.fromtimestamp(0, UTC)), now),
    )


def _as_link(url: str) -> str:
    return url if url.isprintable() and len(url.encode()) <= MAX_URL_BYTES else ""


def _as_key(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None


def _written(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in WRITTEN}


def _change(entry: Entry) -> EntryChange:
    return EntryChange(*(getattr(entry, name) for name in (*CHANGE_FIELDS, "status", "reason")))
