"""News from the outbox, sent once a batch inside the transaction that caused it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.dispatch import Signal

from core.models import App

entries_changed = Signal()  # changes: Sequence[EntryChange]
account_state_changed = Signal()  # change: AccountStateChange


@dataclass(slots=True)
class EntryChange:
    """An entry has a new status."""

    id: int
    app_id: int
    kind: str
    source: str
    notification_id: int | None
    recipient_id: int | None
    channel: str
    status: str
    reason: str
    # Where the mover had it at hand, which saves a receiver the query.
    app: App | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class AccountStateChange:
    """An account's circuit opened, or closed again."""

    app_id: int
    account_id: int
    failing: bool
    error: str = ""


def announce_changes(changes: Sequence[EntryChange]) -> None:
    if changes:
        entries_changed.send(EntryChange, changes=changes)
