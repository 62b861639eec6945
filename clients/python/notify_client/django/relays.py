"""Hands saved sends to Notify: the reading half of a transactional outbox.

A relay leases a row with one conditional UPDATE, which every database can do, and holds no
transaction during the call. The lease only spares work. What makes a send go once is that each
try has the same idempotency key and event id, so a relay may die at any point.
"""

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from notify_client import errors
from notify_client.client import Notify
from notify_client.django import table
from notify_client.settings import default_deadline

# It logs no error records. Django would mail those to the admins, through this outbox, for ever.
logger = logging.getLogger(__name__)

DEADLINE = 30.0  # No view waits for a relay, so a large mail may take its time.
LEASE = timedelta(seconds=60)
BATCH_SIZE = 100
MAX_ERROR = 1000
# The send itself is at fault. A wrong key or URL is not among these: someone will mend that.
REFUSALS = (
    errors.Invalid,
    errors.NotFound,
    errors.Conflict,
    errors.PayloadTooLarge,
    errors.TemplateRenderError,
    errors.BusinessError,
)
# The next row would fare no better. 0 is no answer.
OUTAGE_STATUSES = {0, 401, 429, 502, 503, 504}


@dataclass
class Relayed:
    """What one relay did. Sends that `failed` still wait."""

    sent: int = 0
    refused: int = 0
    failed: int = 0


def relay(client: Notify | None = None) -> Relayed:
    """Try each send that waits, and stop early if Notify is down. Any number may run at once."""
    if client:
        return relay_rows(client, _due_ids())
    with Notify(deadline=max(DEADLINE, default_deadline() or 0)) as notify:
        return relay_rows(notify, _due_ids())


def relay_rows(notify: Notify, ids: Iterable[int]) -> Relayed:
    done = Relayed()
    for id in ids:
        row = table.rows().filter(pk=id)
        if not (send := _lease(row)):
            continue
        try:
            notify.send(idempotency_key=send.key, **json.loads(send.body))
        except REFUSALS as error:
            logger.warning("Notify refused send %s (%s): %s", id, send, error)
            erased = {"body": ""} if send.is_sensitive else {}
            row.update(due_at=None, error=_describe(error), **erased)
            done.refused += 1
        except errors.NotifyError as error:
            logger.warning("Send %s (%s) waits for the next relay: %s", id, send, error)
            # To the back of the queue, so that a send which always fails holds up no other.
            row.filter(tries=send.tries).update(due_at=timezone.now(), error=_describe(error))
            done.failed += 1
            if error.status in OUTAGE_STATUSES:
                break
        else:
            row.delete()
            done.sent += 1
    return done


def retry_refused(rows: QuerySet[Any]) -> int:
    """Let those that still have their text wait again. Returns how many do."""
    return rows.filter(due_at=None).exclude(body="").update(due_at=timezone.now())


def _lease(row: QuerySet[Any]) -> Any:
    now = timezone.now()
    is_ours = row.filter(due_at__lte=now).update(due_at=now + LEASE, tries=F("tries") + 1)
    return row.exclude(body="").first() if is_ours else None


def _due_ids() -> Iterator[int]:
    """Trying a row moves it past the start, so each comes once."""
    due = table.rows().filter(due_at__lt=timezone.now()).order_by("due_at", "pk")
    while ids := list(due.values_list("pk", flat=True)[:BATCH_SIZE]):
        yield from ids


def _describe(error: errors.NotifyError) -> str:
    return f"{error.code}: {error}"[:MAX_ERROR].replace("\0", "")
