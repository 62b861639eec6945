"""The retention sweep: scans each table by key, in batches, and removes the rows that are due.

An index by age would avoid the scan, but every send would pay for it.
"""

import gzip
import logging
import operator
import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial, reduce
from tempfile import SpooledTemporaryFile
from typing import Any

import orjson
from django.core.files import File
from django.core.files.storage import storages
from django.db import DatabaseError
from django.db.models import Max, Min, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from core.app_settings import Retention
from core.db.batching import repeat
from core.db.deletion import delete_rows, id_set
from core.db.sql import database_now, time_limit
from core.models import App
from notify.retention.kinds import KINDS, Kind
from notify.retention.models import Sweep
from notify.retention.pace import Pace

# Between two scans of a kind. The first is over by beat's next tick.
BUSY_REST = timedelta(seconds=10)
IDLE_REST = timedelta(minutes=15)
LONGEST_REST = timedelta(hours=6)
REST_PER_WASTE = 100  # So passing over rows that stay takes a hundredth of the time.
LEASE = timedelta(seconds=15)
BATCH_TIME_LIMIT_SECONDS = 30
MAX_ARCHIVE_BYTES_IN_MEMORY = 4 * 1024 * 1024

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    last_id: int
    removed: int
    left_by_error: int


def sweep() -> bool:
    """Go on with the scans that are due, for one loop's time. Returns whether work is left."""
    waiting = Sweep.objects.filter(Q(due_at__gt=Now()) | Q(held_until__gt=Now()))
    resting = dict(waiting.annotate(held=Q(held_until__gt=Now())).values_list("kind", "held"))
    if any(resting.values()):  # Another worker is at it, and a second would double the load.
        return False
    return any(kind.name not in resting and _go_on(kind) for kind in KINDS)


def _go_on(kind: Kind) -> bool:
    progress, _ = Sweep.objects.get_or_create(kind=kind.name)
    own = Sweep.objects.filter(kind=kind.name)
    if not own.exclude(held_until__gt=Now()).update(held_until=Now() + LEASE):
        return False
    try:
        return repeat(partial(_advance, progress, Scan(kind).batches(progress.after_id), Pace()))
    finally:
        own.update(held_until=None)


def _advance(progress: Sweep, batches: Iterator[Batch], pace: Pace) -> bool:
    own = Sweep.objects.filter(kind=progress.kind)
    started = time.monotonic()
    if not (batch := next(batches, None)):
        own.update(after_id=0, removed=0, wasted_seconds=0, due_at=Now() + _rest(progress))
        return False
    seconds = time.monotonic() - started
    progress.removed += batch.removed
    progress.wasted_seconds += 0 if batch.removed else seconds
    own.update(
        after_id=batch.last_id,
        removed=progress.removed,
        wasted_seconds=progress.wasted_seconds,
        held_until=Now() + LEASE,
    )
    pace.give_way(seconds)
    return True


def _rest(scan: Sweep) -> timedelta:
    """Short while rows keep coming due, but long where each scan passes many that stay."""
    least = BUSY_REST if scan.removed else IDLE_REST
    return min(max(least, timedelta(seconds=scan.wasted_seconds * REST_PER_WASTE)), LONGEST_REST)


class Scan:
    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._archiving: dict[int, App] = {}
        self._apps_by_days: dict[int, list[int]] = defaultdict(list)
        self._now = database_now()
        for app in App.objects.only("code", "retention"):
            policy = Retention.model_validate(app.retention)
            if days := getattr(policy, kind.setting):
                self._apps_by_days[days].append(app.pk)
            if policy.archive:
                self._archiving[app.pk] = app

    def batches(self, after_id: int = 0) -> Iterator[Batch]:
        if not self._apps_by_days:
            return
        kind = self._kind
        youngest_due = self._now - timedelta(days=min(self._apps_by_days))
        rows = kind.model._base_manager.order_by("pk")
        while True:
            window = rows.filter(pk__gt=after_id).values("pk")[: kind.batch]
            first_id, after_id = window.aggregate(Min("pk"), Max("pk")).values()
            if first_id is None:
                return
            is_last = rows.filter(pk=after_id, **{f"{kind.born}__gt": youngest_due}).exists()
            yield Batch(after_id, *self._remove(self._due().filter(pk__range=(first_id, after_id))))
            if is_last:
                return

    def _due(self) -> QuerySet[Any]:
        ages = (
            Q(ended_at__lt=self._now - timedelta(days=days), **{f"{self._kind.app}__in": apps})
            for days, apps in self._apps_by_days.items()
        )
        return self._kind.finished.filter(reduce(operator.or_, ages))

    def _remove(self, due: QuerySet[Any]) -> tuple[int, int]:
        """How many rows went, and how many an error kept."""
        kind = self._kind
        of_archiving = Q(**{f"{kind.app}__in": list(self._archiving)})
        by_app = defaultdict(list)
        for key, app_id in due.filter(of_archiving).values_list("pk", kind.app):
            by_app[app_id].append(key)
        removed = left = 0
        for app_id, ids in by_app.items():
            try:
                # Outside the transaction, since a storage may be slow.
                _archive(self._archiving[app_id], kind, ids)
                removed += self._delete(due.filter(pk__in=id_set(ids)))
            except Exception:  # A storage may raise anything. The next scan tries these again.
                logger.exception("Retention left %s %s of app %s.", len(ids), kind.name, app_id)
                left += len(ids)
        others = due.filter(~of_archiving)
        try:
            removed += self._delete(others)
        except DatabaseError:  # One batch that always fails must not stop the scan.
            logger.exception("Retention left a batch of %s.", kind.name)
            left += others.count()
        return removed, left

    def _delete(self, due: QuerySet[Any]) -> int:
        kind = self._kind
        with time_limit(BATCH_TIME_LIMIT_SECONDS):
            # Under a lock: an operator may be retrying one.
            locked = due.select_for_update(of=["self"], skip_locked=True)
            ids = list(locked.values_list("pk", flat=True))
            if ids and kind.delete:
                kind.delete(ids)
            elif ids:
                delete_rows(kind.model._base_manager.filter(pk__in=id_set(ids)))
        return len(ids)


def _archive(app: App, kind: Kind, ids: Sequence[int]) -> None:
    """Writes the rows to the `archive` storage, as gzipped JSON Lines."""
    name = f"{app.code}/{kind.name}/{timezone.now():%Y-%m-%d}/{min(ids)}-{max(ids)}.jsonl.gz"
    with SpooledTemporaryFile(MAX_ARCHIVE_BYTES_IN_MEMORY) as spool:
        with gzip.open(spool, "wb", compresslevel=3) as lines:
            for record in kind.describe(kind.model._base_manager.filter(pk__in=ids)):
                lines.write(
                    orjson.dumps(record, default=_as_text, option=orjson.OPT_APPEND_NEWLINE)
                )
        spool.seek(0)
        storages["archive"].save(name, File(spool))


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
