"""The executor: runs a drain's sends as tasks on the process's event loop.

The drain's thread submits jobs and collects results, and a lock guards that hand-over. Only the
event loop uses the tasks and the connection slots. Every submitted job yields exactly one result.
"""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Iterable, Sequence

from channels.outcomes import Accepted, Concern, RetryLater, Unknown
from channels.transport.event_loop import event_loop
from channels.transport.pool import ConnectionSlots
from core.vocabulary import Priority
from outbox.retry.rules import RELEASED
from outbox.vocabulary import Source
from outbox.worker.copies import settle_copy
from outbox.worker.results import Job, Result
from outbox.worker.shutdown import shutdown
from outbox.worker.stop_checks import StopChecks
from outbox.worker.telemetry import is_traced, traced_send

# Results are written when this many wait, when they outnumber the sends still in flight, or when
# the first has waited this long. A crash loses them, so they must not wait longer.
WRITE_BATCH = 128
LINGER_SECONDS = 0.04
# A mail that waited for a connection starts only after a fresh stop check. Where a server takes
# mails faster than this, that would set the pace, so a check up to this old will do.
QUICK_SEND_SECONDS = 0.1
# Answers are read between these many starts, so that a quick receiver's connections serve the next
# sends. Starting a whole claim at once would open a connection for each.
STARTS_AT_ONCE = 32
SWEEP_SECONDS = 0.25  # How often the waiting jobs are searched for those that need wait no longer.

logger = logging.getLogger(__name__)


class Executor:
    def __init__(self, wakeup: threading.Event) -> None:
        self._wakeup = wakeup
        self._lock = threading.Lock()
        self._tasks: dict[Job, asyncio.Task[None]] = {}  # The loop itself keeps no reference.
        self._in_flight = 0
        self._results: list[Result] = []
        self._first_result_at = 0.0
        # The rest is used only on the event loop.
        self._stop_checks = StopChecks()
        self._waiting: dict[Job, asyncio.Task[None]] = {}  # For a connection.
        self._sweeper: asyncio.Task[None] | None = None
        self._quick_accounts: set[int | None] = set()

    @property
    def needs_database(self) -> bool:
        return bool(self._stop_checks.jobs)

    def submit(self, jobs: Sequence[Job]) -> None:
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
            if not self._results:
                return None
            if self._batch_is_full():
                return 0.0
            return max(self._first_result_at + LINGER_SECONDS - time.monotonic(), 0.0)

    def collect(self) -> list[Result]:
        with self._lock:
            results, self._results = self._results, []
        return results

    def _batch_is_full(self) -> bool:
        return len(self._results) >= min(WRITE_BATCH, self._in_flight)

    def _keep(self, result: Result) -> None:
        if not self._results:
            self._first_result_at = time.monotonic()
        self._results.append(result)

    def _start(self, jobs: Sequence[Job]) -> None:
        loop = asyncio.get_running_loop()
        for job in jobs[:STARTS_AT_ONCE]:
            self._tasks[job] = loop.create_task(self._execute(job))
        if rest := jobs[STARTS_AT_ONCE:]:
            loop.call_soon(self._start, rest)

    async def _execute(self, job: Job) -> None:
        pool = job.sender.pool
        if pool or len(job.parts) > 1:
            self._stop_checks.jobs.add(job)
        result = await (self._send_through(pool, job) if pool else self._send(job))
        self._stop_checks.jobs.discard(job)
        del self._tasks[job]
        self._finish(result)

    async def _send_through(self, pool: ConnectionSlots, job: Job) -> Result:
        account_id = job.entry.account_id
        while (waited := await self._take_slot(pool, job)) is not None:
            try:
                if waited:
                    quick = account_id in self._quick_accounts
                    await self._stop_checks.refresh(QUICK_SEND_SECONDS if quick else 0.0)
                if _must_not_start(job):
                    break
                size = pool.size()
                result = await self._send(job)
                if result.duration < QUICK_SEND_SECONDS:
                    self._quick_accounts.add(account_id)
                else:
                    self._quick_accounts.discard(account_id)
                # Where the server wants fewer connections, wait for one of those that are left.
                throttled = isinstance(result.outcome, RetryLater) and result.outcome.delay
                if job.accepted or not (throttled and pool.size() < size):
                    return result
            finally:
                pool.release()
        return Result(job.entry, transition=job.stopped_by or RELEASED)

    async def _take_slot(self, pool: ConnectionSlots, job: Job) -> bool | None:
        """Whether the job had to wait for its slot; None when the sweeper ended the wait."""
        lane, task = job.entry.lane, self._tasks[job]
        self._waiting[job] = task
        if self._sweeper is None or self._sweeper.done():
            self._sweeper = asyncio.create_task(self._sweep())
        try:
            bulk = lane.source != Source.SINGLE and lane.priority != Priority.URGENT
            return await pool.acquire(bulk=bulk)
        except asyncio.CancelledError:
            task.uncancel()
            return None
        finally:
            del self._waiting[job]

    async def _sweep(self) -> None:
        """Ends the wait of jobs that will not be sent, since a connection may be minutes away."""
        await asyncio.sleep(SWEEP_SECONDS)
        while self._waiting:
            await self._stop_checks.refresh(SWEEP_SECONDS)
            for job, task in self._waiting.items():
                if _must_not_start(job):
                    task.cancel()
            await asyncio.sleep(SWEEP_SECONDS)

    async def _send(self, job: Job) -> Result:
        result = Result(job.entry, started_at=time.monotonic())
        try:
            if is_traced(job.entry):
                with traced_send(job, result):
                    await self._send_missing_parts(job, result)
            else:
                await self._send_missing_parts(job, result)
        except (Exception, asyncio.CancelledError) as error:
            logger.exception("A send broke off.", extra=job.entry.ids)
            result.outcome = Unknown(
                f"The send broke off: {type(error).__name__}.", Concern.ADDRESS
            )
        result.duration = time.monotonic() - result.started_at
        return result

    async def _send_missing_parts(self, job: Job, result: Result) -> None:
        """In order, up to the first that fails. Being stopped, or too late, leaves no outcome.

        Copies also follow a mail that is unconfirmed, since a receipt may settle it with no retry.
        """
        for part in job.parts:
            if part.sequence in job.accepted:
                continue
            if result.job:  # An earlier part has just gone, and took its time.
                await self._stop_checks.refresh()
            if job.stopped_by or time.monotonic() > job.start_by:
                result.transition = job.stopped_by or RELEASED
                return
            result.job = job
            # The drain renews the lease, so a step may take as long as its protocol allows.
            outcome = await job.sender.send(part, job.timeout, max_wait=math.inf)
            if isinstance(outcome, Accepted):
                job.accepted[part.sequence] = outcome
            elif part.type != "copy":
                result.outcome = outcome
                if not (isinstance(outcome, Unknown) and job.parts[-1].type == "copy"):
                    return
            elif not settle_copy(job, part.sequence, outcome):
                result.outcome = result.outcome or outcome
                return
        result.outcome = result.outcome or job.accepted[job.parts[0].sequence]

    def _finish(self, result: Result) -> None:
        with self._lock:
            self._in_flight -= 1
            self._keep(result)
            worth_waking = len(self._results) == 1 or self._batch_is_full()
        if worth_waking and not self._wakeup.is_set():
            self._wakeup.set()


def _must_not_start(job: Job) -> bool:
    """Whether a waiting job should be written back unsent."""
    return bool(job.stopped_by) or shutdown.has_begun or time.monotonic() > job.start_by
