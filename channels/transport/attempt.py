"""One attempt at a send: its time limit, and whether its request may have arrived."""

import math
from contextvars import ContextVar
from dataclasses import dataclass

from channels.transport.deadlines import Deadline


@dataclass(slots=True)
class Attempt:
    in_doubt: bool = False
    deadline: Deadline | None = None
    timeout: float = 0.0  # What a step gets, unless it asks for more.
    max_wait: float = math.inf  # The most that a step may ask for.
    allowed: float = 0.0  # What the present step got.


current_attempt: ContextVar[Attempt | None] = ContextVar("current_attempt", default=None)


def set_in_doubt(in_doubt: bool) -> None:
    """Transports call this just before the point of no return, and again once refused."""
    if attempt := current_attempt.get():
        attempt.in_doubt = in_doubt


def start_step(at_least: float = 0.0) -> None:
    """Start the time limit afresh. For a protocol of many commands, each of which is timed."""
    attempt = current_attempt.get()
    if attempt and attempt.deadline:
        attempt.allowed = max(attempt.timeout, min(at_least, attempt.max_wait))
        attempt.deadline.restart(attempt.allowed)


class TransportError(Exception):
    """No usable answer came."""


class NotSent(TransportError):
    """The request never left, so trying again cannot double it."""


class Forbidden(NotSent):
    """The address check refused the host."""


class NoAnswer(TransportError):
    """The request may have arrived."""
