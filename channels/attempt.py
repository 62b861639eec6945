"""Tells a request that never left from one that may have arrived, whatever ends the attempt."""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(slots=True)
class Attempt:
    in_doubt: bool = False


current_attempt: ContextVar[Attempt | None] = ContextVar("current_attempt", default=None)


def set_in_doubt(in_doubt: bool) -> None:
    """Transports call this just before the point of no return, and again once refused."""
    if attempt := current_attempt.get():
        attempt.in_doubt = in_doubt


class TransportError(Exception):
    """No usable answer came."""


class NotSent(TransportError):
    """The request never left, so trying again cannot double it."""


class Forbidden(NotSent):
    """The address check refused the host."""


class NoAnswer(TransportError):
    """The request may have arrived."""
