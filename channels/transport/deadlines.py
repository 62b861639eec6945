"""Time limits for thousands of sends at once: those that end together share one timer.

Making and cancelling a timer for every send, and for every SMTP command, showed in a worker's
profile. Used only on the event loop.
"""

import asyncio
import time
from typing import NamedTuple

TICK_SECONDS = 0.05  # A limit may run over by this much.


class _Tick(NamedTuple):
    timer: asyncio.TimerHandle
    timeouts: set[asyncio.Timeout]


_ticks: dict[tuple[asyncio.AbstractEventLoop, int], _Tick] = {}


class Deadline:
    """Ends an entered `asyncio.timeout(None)`. Call `clear` before leaving that."""

    __slots__ = ("_key", "_loop", "_timeout")

    def __init__(self, timeout: asyncio.Timeout) -> None:
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._key: tuple[asyncio.AbstractEventLoop, int] | None = None

    def restart(self, seconds: float) -> None:
        """Has no effect once the time has run out."""
        now = time.monotonic()
        number = int((now + seconds) / TICK_SECONDS) + 1
        key = self._loop, number
        if key == self._key or self._timeout.when() is not None:
            return
        self.clear()
        if (tick := _ticks.get(key)) is None:
            timer = self._loop.call_later(number * TICK_SECONDS - now, _expire, key)
            tick = _ticks[key] = _Tick(timer, set())
        tick.timeouts.add(self._timeout)
        self._key = key

    def clear(self) -> None:
        key, self._key = self._key, None
        if key and (tick := _ticks.get(key)):
            tick.timeouts.discard(self._timeout)
            if not tick.timeouts:
                _ticks.pop(key).timer.cancel()


def _expire(key: tuple[asyncio.AbstractEventLoop, int]) -> None:
    for timeout in _ticks.pop(key).timeouts:
        timeout.reschedule(0)
