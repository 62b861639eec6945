"""News from broadcasts, sent inside the transaction that caused it."""

from dataclasses import dataclass

from django.dispatch import Signal

from core.models import App, Notification

broadcast_completed = Signal()  # completion: Completion


@dataclass(frozen=True, slots=True)
class Completion:
    """Every row of a broadcast is written. Its delivery may go on."""

    app: App
    broadcast_id: int
    header: Notification
    total_count: int
    success_count: int
    skipped_count: int
    failure_count: int
