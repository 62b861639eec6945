"""Stops sending through an account that is at fault, and probes it until it works again."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto

from django.db.models.functions import Now

from channels.outcomes import AccountFault, Concern, Outcome, RetryLater, Skipped, Unknown
from core.sql import Queries, database_now
from outbox.models import Circuit
from outbox.signals import AccountStateChange, account_state_changed

OPEN_AFTER_FAILURES = 10
MAX_PROBE_INTERVAL_SECONDS = 60

queries = Queries(__file__)


class Trouble(StrEnum):
    THROTTLED = auto()
    DOWN = auto()
    PROBE_DUE = auto()  # Down, and one entry may go.


@dataclass(slots=True)
class Evidence:
    """What a batch of outcomes says of one account."""

    app_id: int
    probed: bool = False
    answered: bool = False
    failures: int = 0  # Since the last answer.
    at_fault: bool = False
    error: str = ""
    delay: float = 0.0

    def add(self, outcome: Outcome) -> None:
        match outcome:
            case AccountFault(error):
                self.at_fault, self.error = True, error
            case RetryLater(concerns=Concern.ADDRESS) | Unknown(concerns=Concern.ADDRESS):
                pass
            case RetryLater(error, None) | Unknown(error):
                self.failures += 1
                self.error = self.error if self.at_fault else error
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
        return self.at_fault or self.delay > 0 or self.failures >= enough


def troubles() -> dict[int, Trouble]:
    """By account id, for the accounts that have any."""
    return {account_id: Trouble(state) for account_id, state in queries.rows("circuit_states")}


def take_probe(account_id: int, send_timeout: float) -> bool:
    """True for the one worker that may probe now. Its result sets the time of the next."""
    due = Circuit.objects.filter(account_id=account_id, next_probe_at__lte=Now())
    return bool(due.update(next_probe_at=Now() + timedelta(seconds=send_timeout + 1)))


def probe_at_once(account_id: int) -> None:
    open_circuit = Circuit.objects.filter(account_id=account_id, opened_at__isnull=False)
    open_circuit.update(next_probe_at=Now(), probes=0)


def record(evidence: Mapping[int, Evidence]) -> set[int]:
    """Update these accounts' circuits in the caller's transaction. Returns those now open."""
    if not evidence:
        return set()
    bad = {account_id for account_id, seen in evidence.items() if seen.is_bad}
    concerned = bad.union(queries.column("troubled_accounts", ids=list(evidence)))
    if not concerned:
        return set()
    queries.execute("add_circuits", ids=sorted(bad))
    now = database_now()
    still_open = set()
    for circuit in Circuit.objects.select_for_update().filter(pk__in=concerned).order_by("pk"):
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

    broken = failed and (seen.at_fault or circuit.failures >= OPEN_AFTER_FAILURES)
    if circuit.opened_at is None:
        if broken:
            circuit.opened_at = now
            _schedule_probe(circuit, now)
    elif seen.answered and not broken:
        circuit.opened_at = circuit.next_probe_at = None
        circuit.probes, circuit.error = 0, ""
    elif seen.probed and failed:
        _schedule_probe(circuit, now)
    elif seen.probed:
        circuit.next_probe_at = now  # The probe never reached the account's host.


def _schedule_probe(circuit: Circuit, now: datetime) -> None:
    interval = min(2**circuit.probes, MAX_PROBE_INTERVAL_SECONDS)
    circuit.next_probe_at = now + timedelta(seconds=interval)
    circuit.probes += interval < MAX_PROBE_INTERVAL_SECONDS
