"""A circuit breaker for each account: stops sending at a fault, and probes until it works."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto

from django.db.models import F
from django.db.models.functions import Now

from channels.outcomes import Accepted, AccountFault, Concern, Outcome, RetryLater, Skipped, Unknown
from core.db.sql import Queries, database_now
from outbox.models import Circuit
from outbox.retry.refusals import RUN_ADDRESSES, is_refusal
from outbox.signals import AccountStateChange, account_state_changed

OPEN_AFTER_FAILURES = 10
MAX_PROBE_INTERVAL_SECONDS = 60
EARLY_PROBE_INTERVAL = timedelta(seconds=1)

queries = Queries(__file__)


class CircuitState(StrEnum):
    THROTTLED = auto()
    DOWN = auto()
    PROBE_DUE = auto()  # Down, and one entry may go.
    IN_DOUBT = auto()  # Down, perhaps only for the refused entries, so a new single send may go.


@dataclass(slots=True)
class Evidence:
    """What a batch of outcomes says of one account."""

    app_id: int
    probed: bool = False
    answered: bool = False
    failures: int = 0  # Since the last answer.
    refusals: int = 0  # Since the last accepted message.
    needs_review: bool = False  # It had an account fault, or enough refusals in a row for a run.
    error: str = ""
    delay: float = 0.0
    # These two are set by the review of its refusals.
    at_fault: bool = False
    in_doubt: bool = False  # The refused entries may be the cause, and the account fine.

    def add(self, outcome: Outcome, address: str) -> None:
        """Call it in the order in which the sends began."""
        if isinstance(outcome, Accepted):
            self.refusals = 0
        elif is_refusal(outcome, address):
            self.refusals += 1
            self.needs_review |= self.refusals >= RUN_ADDRESSES
        match outcome:
            case AccountFault():
                self.needs_review = True
            case RetryLater(concerns=Concern.ADDRESS) | Unknown(concerns=Concern.ADDRESS):
                pass
            case RetryLater(error, None) | Unknown(error):
                self.failures += 1
                self.error = without_address(error, address)
            case RetryLater(delay=delay):
                self.delay = max(self.delay, delay or 0)
            case Skipped():
                pass
            case _:
                self.answered, self.failures = True, 0

    @property
    def is_bad(self) -> bool:
        # A few failures among answers are not worth a write to a row that all workers share.
        enough = OPEN_AFTER_FAILURES if self.answered else 1
        return self.needs_review or self.refusals > 0 or self.delay > 0 or self.failures >= enough


def without_address(error: str, address: str) -> str:
    """An account's health is nobody's own record, so an erasure would not reach it."""
    return re.sub(re.escape(address), "…", error, flags=re.IGNORECASE) if address else error


def current_states() -> dict[int, CircuitState]:
    """By account id. Healthy accounts are left out."""
    return {account_id: CircuitState(state) for account_id, state in queries.rows("circuit_states")}


def take_probe(account_id: int, turn: int, send_timeout: float) -> bool:
    """True for the one worker that takes this turn. Its result sets the time of the next probe."""
    circuit = Circuit.objects.filter(account_id=account_id, opened_at__isnull=False, turn=turn)
    overdue_at = Now() + timedelta(seconds=send_timeout + 1)
    return bool(circuit.update(turn=F("turn") + 1, next_probe_at=overdue_at, early_probe_at=None))


def probe_at_once(account_id: int) -> None:
    open_circuit = Circuit.objects.filter(account_id=account_id, opened_at__isnull=False)
    open_circuit.update(next_probe_at=Now(), probes=0)


def lock_affected(evidence: Mapping[int, Evidence]) -> list[Circuit]:
    """Lock the circuits that this evidence may change. A healthy batch costs one query."""
    if not evidence:
        return []
    bad = {account_id for account_id, seen in evidence.items() if seen.is_bad}
    affected = bad.union(queries.column("unhealthy_accounts", ids=list(evidence)))
    if not affected:
        return []
    queries.execute("add_circuits", ids=sorted(bad))
    return list(Circuit.objects.select_for_update().filter(pk__in=affected).order_by("pk"))


def record(locked: Sequence[Circuit], evidence: Mapping[int, Evidence]) -> set[int]:
    """Update these circuits in the caller's transaction. Returns the accounts that are down."""
    if not locked:
        return set()
    now = database_now()
    still_open = set()
    for circuit in locked:
        seen, was_open = evidence[circuit.pk], circuit.opened_at is not None
        advance(circuit, seen, now)
        circuit.save()
        if is_open := circuit.opened_at is not None:
            still_open.add(circuit.pk)
        if is_open != was_open:
            change = AccountStateChange(seen.app_id, circuit.pk, is_open, circuit.error)
            account_state_changed.send(AccountStateChange, change=change)
    return still_open


def advance(circuit: Circuit, seen: Evidence, now: datetime) -> None:
    """The circuit's rules. Changes the object and stores nothing."""
    if seen.delay:
        until = now + timedelta(seconds=seen.delay)
        circuit.throttled_until = max(until, circuit.throttled_until or until)
    circuit.failures = (0 if seen.answered else circuit.failures) + seen.failures + seen.at_fault
    failed = seen.at_fault or seen.failures > 0
    if failed:
        circuit.error = seen.error
    elif seen.answered:
        circuit.error = ""

    broken = failed and (seen.at_fault or circuit.failures >= OPEN_AFTER_FAILURES)
    if circuit.opened_at is None:
        if broken:
            circuit.opened_at, circuit.turn = now, 0
            _schedule_probe(circuit, seen, now)
    elif seen.answered and not broken:
        circuit.opened_at = circuit.next_probe_at = circuit.early_probe_at = None
        circuit.probes, circuit.error = 0, ""
    elif seen.probed and failed:
        _schedule_probe(circuit, seen, now)
    elif seen.probed:
        circuit.next_probe_at = now  # The probe said nothing about the account.


def _schedule_probe(circuit: Circuit, seen: Evidence, now: datetime) -> None:
    circuit.early_probe_at = now + EARLY_PROBE_INTERVAL if seen.in_doubt else None
    interval = min(2**circuit.probes, MAX_PROBE_INTERVAL_SECONDS)
    circuit.next_probe_at = now + timedelta(seconds=interval)
    circuit.probes += interval < MAX_PROBE_INTERVAL_SECONDS
