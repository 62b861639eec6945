"""How each account is doing, and which entries wait for it."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from pydantic import Field

from channels.models import Account
from channels.transport.ssrf import refused_addresses
from core.models import App
from core.schemas import Output
from outbox.accounts.availability import default_accounts
from outbox.models import Circuit, Entry
from outbox.queue.states import UNFINISHED, WAITING, Reason, Status
from outbox.retry.policy import pauses_of
from outbox.stats.counts import all_time

NOTHING = Q(pk__in=[])
# A closed circuit's `error`, until the provider next answers or fails.
CHANGED = "Nothing has been tried since its settings changed."
TEST_FAILED = "A test failed."
NOT_ALLOWED = "Its host is not on the public internet. Add its network to NOTIFY_ALLOWED_NETWORKS."


class Health(Output):
    state: Literal["ok", "failing", "paused"]
    since: datetime | None = None
    error: str | None = None
    warning: str | None = Field(None, description="Why one that is `ok` may not work.")
    waiting: int
    next_probe_at: datetime | None = None


def health_of(app: App, accounts: Sequence[Account]) -> dict[int, Health]:
    """By account id, in two queries."""
    circuits = Circuit.objects.in_bulk([a.pk for a in accounts])
    own = Q(account__in=accounts) | Q(account=None)
    sums = all_time().filter(own, app=app, status__in=WAITING).values_list("channel", "account")
    waiting = {(channel, account): n for channel, account, n in sums.annotate(Sum("entries"))}
    health = {}
    for account in accounts:
        count = waiting.get((account.channel, account.pk), 0)
        if _is_first_choice(app, account):
            count += waiting.get((account.channel, None), 0)
        health[account.pk] = _health(app, account, circuits.get(account.pk), count)
    return health


def note_test(account: Account, *, passed: bool) -> None:
    """Remember it for `unproven`. A closed circuit's row costs the workers nothing."""
    _closed_circuit(account).update(error="" if passed else TEST_FAILED)


def note_new_settings(account: Account) -> None:
    """What went through with the old ones proves nothing. An open circuit is probed instead."""
    _closed_circuit(account).update(error=CHANGED, failures=0)


def _closed_circuit(account: Account) -> QuerySet[Circuit]:
    Circuit.objects.bulk_create([Circuit(account=account)], ignore_conflicts=True)
    return Circuit.objects.filter(account=account, opened_at=None)


def unproven(app: App, accounts: Sequence[Account]) -> dict[int, str]:
    """By id, those through which nothing has gone: "untried", or "unproven" after a failure."""
    gone = Q(status__in=[Status.SENT, Status.DELIVERED]) | Q(reason=Reason.BOUNCED)
    tallies = all_time().filter(gone, app=app, account=OuterRef("pk"), entries__gt=0)
    unused = Account.objects.filter(
        ~Exists(tallies.exclude(reason=Reason.CAPTURED)), pk__in=[each.pk for each in accounts]
    )
    return {
        pk: "untried" if failures is None else "unproven"
        for pk, failures, error in unused.values_list("pk", "circuit__failures", "circuit__error")
        if failures != 0 or error
    }


def has_unfinished_entries(app: App, account: Account) -> bool:
    own = Q(account=account)
    if _is_first_choice(app, account):
        own |= Q(account=None)
    return Entry.objects.filter(
        own, app=app, channel=account.channel, status__in=UNFINISHED
    ).exists()


def failing_tenant_accounts() -> QuerySet[Account]:
    """Of every app. Found by their circuits, so the healthy ones cost nothing."""
    return Account.objects.filter(circuit__opened_at__isnull=False).exclude(tenant="")


def held_by_circuit(apps: Iterable[App]) -> Q:
    """Entries, or tallies, that read as `account_down`. An open circuit rewrites no row."""
    by_id = {app.pk: app for app in apps}
    circuits = Circuit.objects.filter(opened_at__isnull=False, account__app__in=by_id)
    opened = set(circuits.values_list("account", "account__app", "account__channel"))
    down = {account_id for account_id, _, _ in opened}
    held = Q(account__in=sorted(down))
    for app_id, channel in {(app_id, channel) for _, app_id, channel in opened}:
        defaults = default_accounts(by_id[app_id], channel)
        if defaults and down.issuperset(account.pk for account in defaults):
            held |= Q(app=app_id, channel=channel, account=None)
    return Q(held, status=Status.PENDING, reason="") if opened else NOTHING


def _health(app: App, account: Account, circuit: Circuit | None, waiting: int) -> Health:
    stops = [p.created_at for p in pauses_of(app) if p.covers(account.channel, account.pk)]
    if not account.enabled:
        stops.append(account.updated_at)
    if stops:
        error = circuit.error if circuit and circuit.opened_at else None
        return Health(state="paused", since=min(stops), error=error, waiting=waiting)
    if circuit and circuit.opened_at:
        return Health(
            state="failing",
            since=circuit.opened_at,
            error=circuit.error,
            waiting=waiting,
            next_probe_at=circuit.next_probe_at,
        )
    if any(refused_addresses(account.config)):
        return Health(state="ok", warning=NOT_ALLOWED, waiting=waiting)
    if circuit and (circuit.failures or circuit.error in (CHANGED, TEST_FAILED)):
        return Health(state="ok", warning=circuit.error or None, waiting=waiting)
    return Health(state="ok", waiting=waiting)


def _is_first_choice(app: App, account: Account) -> bool:
    """Entries that name no account are counted once, for the account that would take them."""
    return default_accounts(app, account.channel)[:1] == (account,)
