"""Finds the jobs that were recalled, cancelled or paused after they were prepared.

A job may wait for a connection, or for its own earlier parts, long after the drain last read its
notification. So it asks here before it goes on. All the jobs of a drain share one check at a time,
which keeps the number of queries independent of the number of mails.

This class lives on the event loop. Its queries run in a thread of their own, because the drain's
thread can be busy with a claim for longer than the connections should stand idle.
"""

import asyncio
import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from outbox.models import Pause
from outbox.queue.claimed import ClaimedEntry
from outbox.retry.rules import RELEASED, Transition
from outbox.worker.prepare.presend_checks import last_objections, pauses_of
from outbox.worker.results import Job

logger = logging.getLogger(__name__)


class StopChecks:
    def __init__(self) -> None:
        self.jobs: set[Job] = set()
        self._checked_at = 0.0  # When the last finished check began, by `time.monotonic`.
        self._check: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "stop-checks")

    async def refresh(self, max_age: float = 0.0) -> None:
        """Returns once every job's `stopped_by` is at most this many seconds out of date."""
        now = time.monotonic()
        if now - self._checked_at > max_age / 2:
            self._start()  # Ahead of need, so that a steady flow of mails never waits for it.
        while self._checked_at < now - max_age:
            await asyncio.shield(self._start())

    def _start(self) -> asyncio.Task[None]:
        if self._check is None or self._check.done():
            self._check = asyncio.create_task(self._run())
        return self._check

    async def _run(self) -> None:
        began_at, jobs = time.monotonic(), list(self.jobs)
        entries = [job.entry for job in jobs]
        try:
            stops = await asyncio.wrap_future(self._thread.submit(_read_stops, entries))
        except Exception as error:
            # With no way to tell, none may start. They lose nothing by going back to their lanes.
            logger.warning("Waiting messages could not be checked (%s).", type(error).__name__)
            stops = [RELEASED] * len(jobs)
        for job, stop in zip(jobs, stops, strict=True):
            job.stopped_by = stop
        self._checked_at = began_at


def _read_stops(entries: Sequence[ClaimedEntry]) -> list[Transition | None]:
    try:
        objections = last_objections(entries)
        pauses = pauses_of({entry.app.pk for entry in entries})
    finally:
        connection.close()
    if not (objections or pauses):
        return [None] * len(entries)
    return [
        objections.get(entry.notification_id) or (RELEASED if _is_paused(entry, pauses) else None)
        for entry in entries
    ]


def _is_paused(entry: ClaimedEntry, pauses: Sequence[Pause]) -> bool:
    return any(
        pause.app_id == entry.app.pk and pause.covers(entry.channel, entry.account_id)
        for pause in pauses
    )
