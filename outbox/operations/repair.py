"""Retries, replays, cancels and deletes entries for an operator, in short transactions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.contrib.postgres.functions import RandomUUID
from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Greatest, Now

from core import audit
from core.api.paths import row_id
from core.errors import Conflict
from core.models import App, Notification, Snapshot
from core.vocabulary import Channel
from outbox.api.schemas import Selection
from outbox.models import Entry
from outbox.operations.filters import EntryFilter, Matching, listed, reading
from outbox.operations.selectors import find_entry
from outbox.operations.suppressed import on_suppression_list
from outbox.queue.states import FIXABLE_REASONS, UNFINISHED, Reason, Status
from outbox.queue.wakeups import wake_after_commit
from outbox.signals import CHANGE_FIELDS, EntryChange, announce_changes
from outbox.vocabulary import EVENTS_QUEUE, Kind

BATCH = 2000
MAX_REPAIRED = 100_000  # In one call,
MAX_CONSIDERED = 1_000_000  # which looks at no more than this many.
MUST_BE_LIFTED = (
    "its address is on the suppression list. Lift the suppression, or give the recipient "
    "another address"
)


class Result(NamedTuple):
    done: int
    skipped: int
    has_more: bool
    suppressed: int = 0  # Of the skipped, those whose address is on the suppression list.


@dataclass(frozen=True)
class Repair:
    verb: str
    applies_to: Q
    # What keeps an entry out although its status fits, by the words that say so.
    obstacles: dict[str, Q]
    changes: dict[str, Any]

    def allowed(self, entries: QuerySet[Entry]) -> QuerySet[Entry]:
        return entries.filter(self.applies_to, *(~obstacle for obstacle in self.obstacles.values()))


_withdrawn = Notification.objects.filter(
    Q(recalled_at__isnull=False) | Q(cancelled_at__isnull=False), pk=OuterRef("notification")
)
_erased = Snapshot.objects.filter(pk=OuterRef("snapshot"), content={})

RETRY = Repair(
    "retry",
    Q(status__in=[Status.FAILED, Status.DEAD])
    | Q(status=Status.SUPPRESSED, reason__in=FIXABLE_REASONS),
    {
        "it is past its expires_at": Q(expires_at__lte=Now()),
        "its notification was recalled or cancelled": Q(Exists(_withdrawn)),
        "its content was erased": Q(Exists(_erased)),
    },
    {
        "status": Status.PENDING,
        "reason": "",
        "retry_count": 0,
        "lost_leases": 0,
        "first_failed_at": None,
        # The provider accepted a bounced message, and would drop its key as a repeat.
        "idempotency_key": Case(
            When(reason=Reason.BOUNCED, then=RandomUUID()), default="idempotency_key"
        ),
        "due_at": Greatest(Now(), "first_due_at"),  # A scheduled send keeps its time.
    },
)
RETRY_DEAD = replace(RETRY, applies_to=Q(status=Status.DEAD))
# The same entry goes again, as Standard Webhooks has it: with the same `webhook-id` and body.
# So it keeps its attempts and its `sent_at`, and is counted once.
REPLAY = Repair(
    "replay",
    Q(status__in=[Status.SENT, Status.DELIVERED]),
    {
        "only a webhook can be replayed": ~Q(channel=Channel.WEBHOOK),
        "it was captured, not delivered": Q(reason=Reason.CAPTURED),
        **RETRY.obstacles,
        "its recipient was erased": Q(
            recipient=None, address="", destination__isnull=True, values__isnull=True
        ),
    },
    RETRY.changes,
)
CANCEL = Repair(
    "cancel",
    Q(status__in=UNFINISHED),
    {"a worker is sending it": Q(lease_token__isnull=False)},
    {"status": Status.CANCELLED, "reason": Reason.CANCELLED},
)
DELETE_DEAD = Repair("delete", Q(status=Status.DEAD), {}, {"deleted_at": Now()})


@transaction.atomic
def repair_one(app: App, repair: Repair, entry_id: int, version: int | None = None) -> None:
    """Raises `Conflict`, with the cause, where the entry does not allow it."""
    row = listed().filter(app=app, pk=entry_id)
    list(row.select_for_update().values("pk"))
    entry = find_entry(app, entry_id)
    details = {"status": entry.status, "version": entry.version}
    if version not in (None, entry.version):
        raise Conflict(f"The entry has changed: it is at version {entry.version}.", details)
    if _suppressed(repair, list(repair.allowed(row).values_list("pk", flat=True))):
        raise Conflict(f"Cannot {repair.verb} this entry: {MUST_BE_LIFTED}.", details)
    if not _apply(repair, row):
        state = f"it is {entry.status}" + (f" ({entry.reason})" if entry.reason else "")
        fitting = row.filter(repair.applies_to)
        causes = (words for words, held in repair.obstacles.items() if fitting.filter(held))
        raise Conflict(f"Cannot {repair.verb} this entry: {next(causes, state)}.", details)
    audit.record(app, f"outbox.{repair.verb}", entry)


def repair_many(app: App, repair: Repair, selection: Selection) -> Result:
    """Call it outside a transaction: each batch commits, so that workers start on it at once."""
    wanted = selection.filter or EntryFilter()
    if repair.verb == RETRY.verb and wanted.reason != Reason.UNCONFIRMED:
        repair = _sparing_the_unconfirmed(repair)
    with reading():
        if selection.ids:
            chosen = listed().filter(app=app, pk__in=[row_id(text) for text in selection.ids])
        else:
            chosen = Matching([app], wanted).entries()
        considered = len(set(selection.ids or ())) or chosen.filter(repair.applies_to).count()
        allowed = repair.allowed(chosen)
        possible = allowed.count()
        candidates = sorted(allowed.values_list("pk", flat=True)[:MAX_CONSIDERED])
    ids, suppressed = _unsuppressed(repair, candidates, MAX_REPAIRED)
    possible -= suppressed
    if selection.dry_run:
        return Result(possible, max(considered - possible, 0), False, suppressed)
    done = _apply_in_batches(repair, ids)
    described = selection.model_dump(mode="json", exclude_defaults=True)
    described.get("filter", {}).pop("recipient", None)  # The audit log outlives an erasure.
    subject = "1 entry" if done == 1 else f"{done} entries"
    audit.record(app, f"outbox.{repair.verb}", subject, after=described)
    left = max(possible - len(ids), 0)
    return Result(done, max(considered - done - left, 0), left > 0, suppressed)


def retry_entries_of(notification_ids: Iterable[int]) -> int:
    """As `repair_many`, with no limit. The caller writes the audit record."""
    repair = _sparing_the_unconfirmed(RETRY)
    with reading():
        allowed = repair.allowed(listed().filter(notification__in=notification_ids))
        ids = sorted(allowed.values_list("pk", flat=True))
    return _apply_in_batches(repair, _unsuppressed(repair, ids, len(ids))[0])


def _unsuppressed(repair: Repair, ids: Sequence[int], limit: int) -> tuple[list[int], int]:
    """The first that the suppression list lets through, and how many it stopped on the way."""
    free: list[int] = []
    stopped = 0
    for batch in _batches(ids):
        if len(free) >= limit:
            break
        listed = _suppressed(repair, batch)
        free += (entry_id for entry_id in batch if entry_id not in listed)
        stopped += len(listed)
    return free[:limit], stopped


def _suppressed(repair: Repair, ids: Sequence[int]) -> set[int]:
    return on_suppression_list(ids) if repair.verb in (RETRY.verb, REPLAY.verb) else set()


def _batches(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))


def _sparing_the_unconfirmed(repair: Repair) -> Repair:
    """They may have arrived, so only someone who asks for them by name risks a double."""
    doubtful = {"it may have gone out": Q(reason=Reason.UNCONFIRMED)}
    return replace(repair, obstacles=repair.obstacles | doubtful)


def _apply_in_batches(repair: Repair, ids: Sequence[int]) -> int:
    return sum(_apply(repair, listed().filter(pk__in=batch)) for batch in _batches(ids))


@transaction.atomic
def _apply(repair: Repair, entries: QuerySet[Entry]) -> int:
    # Locking checks each row again, so one that a worker has changed meanwhile is left alone.
    locked = repair.allowed(entries).select_for_update(of=["self"]).order_by("pk")
    rows = list(locked.values(*CHANGE_FIELDS))
    Entry.objects.filter(pk__in=[row["id"] for row in rows]).update(
        **repair.changes, version=F("version") + 1, updated_at=Now()
    )
    if repair.verb == DELETE_DEAD.verb:
        _note_deleted_dead_letters({row["notification_id"] or 0 for row in rows})
    if status := repair.changes.get("status"):
        reason = repair.changes["reason"]
        changes = [EntryChange(**row, status=status, reason=reason) for row in rows]
        announce_changes(changes)
        if status == Status.PENDING:
            wake_after_commit(EVENTS_QUEUE if c.kind == Kind.EVENT else c.channel for c in changes)
    return len(rows)


def _note_deleted_dead_letters(notification_ids: set[int]) -> None:
    """They leave the counts, but what failed must not come to read as sent."""
    own = Notification.objects.filter(pk__in=notification_ids)
    parents = set(own.exclude(parent_broadcast=None).values_list("parent_broadcast", flat=True))
    marked = Notification.objects.filter(pk__in=notification_ids | parents)
    marked.filter(has_deleted_dead_letters=False).update(has_deleted_dead_letters=True)
