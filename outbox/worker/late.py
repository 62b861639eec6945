"""Results that arrive after their lease was lost. They overwrite no newer result."""

import logging
from collections.abc import Sequence

from channels.outcomes import Accepted
from core.sql import Queries, as_array
from outbox import standing
from outbox.decisions import SENT
from outbox.models import Entry
from outbox.moves import Moves
from outbox.standing import StoredEntry
from outbox.states import UNFINISHED, Reason, Status
from outbox.worker import records
from outbox.worker.results import Result

logger = logging.getLogger(__name__)
queries = Queries(__file__)


def settle_late(results: Sequence[Result]) -> None:
    """Mark their attempts as late, and let an acceptance settle an entry that is still in doubt."""
    tried = {result.entry.id: result for result in results if result.outcome}
    moves, late = Moves(), []
    for entry in standing.lock(Entry.objects.filter(pk__in=tried).order_by("pk"), wait=True):
        result = tried[entry.id]
        accepted = isinstance(result.outcome, Accepted)
        if accepted and _is_in_doubt(entry):
            entry.move(moves, SENT, **records.entry_facts(result))
        elif isinstance(result.outcome, Accepted) and result.outcome.message_id:
            unnamed = Entry.objects.filter(pk=entry.id, channel_msg_id="")
            unnamed.update(channel_msg_id=result.outcome.message_id)
        # A receipt can overtake the write-back, and that takes nobody's lease away.
        if entry.lost_leases != result.entry.lost_leases:
            late.append(entry.id)
    moves.write()
    if late:
        logger.warning("Results came after their leases had run out, for entries %s.", late)
        queries.execute("mark_attempts_late", ids=as_array(late))


def _is_in_doubt(entry: StoredEntry) -> bool:
    if entry.status == Status.DEAD:
        return entry.reason not in (Reason.REJECTED, Reason.BOUNCED)
    return entry.status in UNFINISHED and entry.lease_token is None
