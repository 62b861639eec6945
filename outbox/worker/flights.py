"""Sends in flight: the hand-over between a drain's thread and the process's event loop."""

import asyncio
import logging
import threading
import time
from collections.abc import Iterable, Sequence

from channels.loop import event_loop
from channels.outcomes import Accepted, Concern, Unknown
from core.vocabulary import Priority
from outbox.vocabulary import Source
from outbox.worker.reporting import is_traced, traced_send
from outbox.worker.results import Job, Result
from outbox.worker.shutdown import shutdown

# Results are written when this many wait, when they outnumber the sends still in flight, or when
# the first has waited this long. A crash loses them, so they must not wait longer.
WRITE_BATCH = 128
LINGER_SECONDS = 0.04

logger = logging.getLogger(__name__)


class Flights:
    def __init__(self, bell: threading.Event) -> None:
        self._bell = bell
        self._lock = threading.Lock()
        self._tasks: set[asyncio.Task[None]] = set()  # The loop itself keeps no reference.
        self._in_flight = 0
        self._landed: list[Result] = []
        self._first_landed_at = 0.0

    def launch(self, jobs: Sequence[Job]) -> None:
        if jobs:
            with self._lock:
                self._in_flight += len(jobs)
            event_loop().call_soon_threadsafe(self._start, jobs)

    def add(self, results: Iterable[Result]) -> None:
        """Results that needed no send, or that could not be written yet."""
        with self._lock:
            for result in results:
                self._keep(result)

    def write_in(self) -> float | None:
        """Seconds until the results at hand should be written; None when there are none."""
        with self._lock:
            if not self._landed:
                return None
            if self._batch_is_full():
                return 0.0
            return max(self._first_landed_at + LINGER_SECONDS - time.monotonic(), 0.0)

    def collect(self) -> list[Result]:
        with self._lock:
            landed, self._landed = self._landed, []
        return landed

    def _batch_is_full(self) -> bool:
        return len(self._landed) >= min(WRITE_BATCH, self._in_flight)

    def _keep(self, result: Result) -> None:
        if not self._landed:
            self._first_landed_at = time.monotonic()
        self._landed.append(result)

    def _start(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            task = asyncio.create_task(self._fly(job))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _fly(self, job: Job) -> None:
        lane, pool = job.entry.lane, job.sender.pool
        if pool is None:
            await self._send(job)
        elif lane.source == Source.SINGLE or lane.priority == Priority.URGENT:
            await self._send_through(pool, job)
        else:
            async with job.sender.bulk_queue:
                await self._send_through(pool, job)

    async def _send_through(self, pool: asyncio.Semaphore, job: Job) -> None:
        async with pool:
            if shutdown.has_begun:
                self._land(Result(job.entry))  # Freed, with nothing spent.
            else:
                await self._send(job)

    async def _send(self, job: Job) -> None:
        result = Result(job.entry, started_at=time.monotonic())
        try:
            if is_traced(job.entry):
                with traced_send(job, result):
                    await _send_missing_parts(job, result)
            else:
                await _send_missing_parts(job, result)
        except (Exception, asyncio.CancelledError) as error:
            logger.exception("A send broke off.", extra=job.entry.ids)
            result.outcome = Unknown(
                f"The send broke off: {type(error).__name__}.", Concern.ADDRESS
            )
        result.duration = time.monotonic() - result.started_at
        self._land(result)

    def _land(self, result: Result) -> None:
        with self._lock:
            self._in_flight -= 1
            self._keep(result)
            worth_waking = len(self._landed) == 1 or self._batch_is_full()
        if worth_waking and not self._bell.is_set():
            self._bell.set()


async def _send_missing_parts(job: Job, result: Result) -> None:
    """In order, up to the first that fails. A lease that runs short leaves no outcome."""
    for part in job.parts:
        if part.sequence in job.accepted:
            continue
        if time.monotonic() > job.start_by:
            return
        result.job = job
        outcome = await job.sender.send(part, job.timeout)
        if not isinstance(outcome, Accepted):
            result.outcome = outcome
            return
        job.accepted[part.sequence] = outcome
    result.outcome = job.accepted[job.parts[0].sequence]
