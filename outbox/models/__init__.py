from outbox.models.attempts import Attempt, PartReceipt
from outbox.models.chores import PendingErasure, PendingStop
from outbox.models.controls import Circuit, Pace, Pause, RetryPolicy
from outbox.models.entries import Entry, Lane

__all__ = [
    "Attempt",
    "Circuit",
    "Entry",
    "Lane",
    "Pace",
    "PartReceipt",
    "Pause",
    "PendingErasure",
    "PendingStop",
    "RetryPolicy",
]
