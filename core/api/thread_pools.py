"""A server's threads, as bulkheads: each kind of work has its own, shared fairly among callers."""

import asyncio
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from enum import Enum, auto
from typing import Any, TypeVar

from django.db import connection

from core.api.fair_share import MAX_WAITING_PER_CALLER, FairSemaphore

MEBIBYTE = 1024 * 1024
# A frozen database takes 3 s to fail a call, so every request has its answer within 10 s.
MAX_WAIT_SECONDS = 6.0
# Parsing a body takes several times its size, so larger ones get the few threads of bulk work.
MAX_QUICK_BODY_BYTES = MEBIBYTE
# A larger body counts against the limits below, from its arrival until it is answered.
MAX_UNCOUNTED_BODY_BYTES = 64 * 1024
MAX_HELD_BYTES = 512 * MEBIBYTE
MAX_HELD_BYTES_PER_CALLER = 128 * MEBIBYTE
SPARE_SEND_THREADS = 2
# Sends that only wait for their group's commit. Each has a thread, but no database connection.
MAX_PARKED_SENDS = 32
# The live streams have two connections, the metrics one, and opens and clicks one.
BACKGROUND_CONNECTIONS = 4

T = TypeVar("T")


class Work(Enum):
    SEND = auto()
    BULK = auto()
    INBOX = auto()
    SLOW = auto()
    DOWNLOAD = auto()
    UPLOAD = auto()
    IDENTIFY = auto()
    PROBE = auto()


def _sizes(send_threads: int) -> dict[Work, tuple[int, int]]:
    """Each kind's threads, and how many of them one caller may hold."""
    return {
        Work.SEND: (send_threads + SPARE_SEND_THREADS, send_threads),
        Work.BULK: (3, 2),
        Work.INBOX: (4, 3),
        Work.SLOW: (4, 3),
        Work.DOWNLOAD: (2, 1),
        Work.UPLOAD: (4, 3),
        Work.IDENTIFY: (1, 1),
        Work.PROBE: (1, 1),
    }


def _working_threads(send_threads: int) -> int:
    return sum(threads for threads, _ in _sizes(send_threads).values())


def thread_count(send_threads: int) -> int:
    return _working_threads(send_threads) + MAX_PARKED_SENDS


def connections_needed(send_threads: int) -> int:
    """With a database pool of this size, no thread ever waits for a connection."""
    return _working_threads(send_threads) + BACKGROUND_CONNECTIONS


def wait_deadline() -> float:
    return asyncio.get_running_loop().time() + MAX_WAIT_SECONDS


class _Permit:
    """What a request holds of its kind's semaphore. A send gives it up while it is parked."""

    def __init__(
        self,
        pool: FairSemaphore,
        caller: Hashable,
        deadline: float | None,
        parking: threading.Semaphore | None,
    ) -> None:
        self._pool, self._caller, self._deadline, self._parking = pool, caller, deadline, parking
        self._loop = asyncio.get_running_loop()
        self._parked_in: threading.Semaphore | None = None

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        token = _permit.set(self)
        try:
            return function(*arguments)
        finally:
            _permit.reset(token)

    def park(self) -> None:
        if self._parking and not self._parked_in and self._parking.acquire(blocking=False):
            connection.close()  # Back to the pool, for the request that gets the permit.
            self._parked_in = self._parking
            with suppress(RuntimeError):  # The server has stopped.
                self._loop.call_soon_threadsafe(self._pool.release, self._caller)

    def unpark(self) -> None:
        if self._parked_in:
            acquire = self._pool.acquire(self._caller, self._deadline)
            # Without a limit, a loop that stops meanwhile would keep the process from ending.
            asyncio.run_coroutine_threadsafe(acquire, self._loop).result(2 * MAX_WAIT_SECONDS)
            self._parked_in.release()
            self._parked_in = None

    def release(self) -> None:
        """On the event loop, once the thread has ended."""
        if self._parked_in:
            self._parked_in.release()
        else:
            self._pool.release(self._caller)


_permit: ContextVar[_Permit | None] = ContextVar("permit", default=None)


def park() -> None:
    """Lets another request begin while this send waits for a commit that another thread makes.

    A group can then outgrow its caller's share, with no more database connections. Call it outside
    a transaction, and call `unpark` before the next query. It does nothing for other kinds of work.
    """
    if permit := _permit.get():
        permit.park()


def unpark() -> None:
    """Waits for a turn as a new request does, and raises `Overloaded` at its first deadline."""
    if permit := _permit.get():
        permit.unpark()


class ThreadPools:
    """One executor has the threads of all kinds, and a semaphore for each kind admits work."""

    def __init__(
        self,
        send_threads: int,
        executor: Executor | None = None,
        max_waiting: int = MAX_WAITING_PER_CALLER,
    ) -> None:
        self.body_bytes = FairSemaphore(MAX_HELD_BYTES, MAX_HELD_BYTES_PER_CALLER, max_waiting)
        self._executor = executor or ThreadPoolExecutor(thread_count(send_threads), "request")
        self._parking = threading.Semaphore(MAX_PARKED_SENDS)
        self._pools = {
            work: FairSemaphore(threads, share, max_waiting)
            for work, (threads, share) in _sizes(send_threads).items()
        }

    async def run(
        self,
        work: Work,
        caller: Hashable,
        deadline: float | None,
        function: Callable[..., T],
        *arguments: Any,
    ) -> T:
        """Raises `Overloaded`, without calling `function`, if no thread is free by `deadline`."""
        pool, loop = self._pools[work], asyncio.get_running_loop()
        await pool.acquire(caller, deadline)
        permit = _Permit(pool, caller, deadline, self._parking if work is Work.SEND else None)
        ended = asyncio.Event()

        # Released when the thread ends: it works on even if its client hangs up.
        def release() -> None:
            permit.release()
            ended.set()

        def tell_loop(_: Future[T]) -> None:
            with suppress(RuntimeError):  # The server has stopped.
                loop.call_soon_threadsafe(release)

        future = self._executor.submit(permit.run, function, *arguments)
        future.add_done_callback(tell_loop)
        await ended.wait()
        try:
            return future.result()
        finally:
            del future  # Or an error, its traceback and this frame would form a cycle.
