"""Beat's scheduler, in a process of its own or in a thread of a worker."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery import current_app, signals
from celery.beat import Service
from django.db import connection
from django_celery_beat.schedulers import DatabaseScheduler

from config.observability.liveness import beat_is_alive
from core.redis.queues import trim_queues

LOOK_FOR_CHANGES_SECONDS = 5
FREQUENT_TICK_SECONDS = 15
TICK_THREADS = 3
RESTART_SECONDS = 2

logger = logging.getLogger(__name__)


class Scheduler(DatabaseScheduler):
    """Looks for edits to the schedule every few seconds, not several times for each tick."""

    _next_look = 0.0

    def schedule_changed(self) -> bool:
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + LOOK_FOR_CHANGES_SECONDS
        trim_queues()
        return bool(super().schedule_changed())

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        super().apply_entry(entry, producer)
        beat_is_alive()

    def schedules_equal(self, *_: Any) -> bool:
        """The base class notes each reload, so comparing every entry at every tick adds nothing."""
        return bool(super().schedules_equal({}, {}))

    def adjust(self, n: float, drift: float = 0) -> float:
        """Celery would wake 10 ms early for each task, and spin until it is due."""
        return n


class TickThreads:
    """Runs ticks beside beat, so that a slow one delays no other."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(TICK_THREADS, thread_name_prefix="tick")
        self._free = threading.Semaphore(TICK_THREADS)

    def offer(self, tick: Callable[[], object]) -> bool:
        """Whether a thread was free to take it."""
        if is_free := self._free.acquire(blocking=False):
            self._threads.submit(self._run, tick)
        return is_free

    def _run(self, tick: Callable[[], object]) -> None:
        try:
            tick()
        except Exception:
            logger.exception("The tick %s failed.", tick.__name__)
        finally:
            self._free.release()
            connection.close()


class WorkerScheduler(Scheduler):
    """Calls the frequent ticks of its worker's queues: a message costs more than an idle tick."""

    _ticks = TickThreads()

    def tick(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().tick(*arguments, **options)
        finally:
            connection.close()  # Back to the pool, which the worker shares.

    def apply_async(self, entry: Any, *arguments: Any, **options: Any) -> Any:
        if self._may_call(entry) and self._ticks.offer(self.app.tasks[entry.task]):
            return None
        return super().apply_async(entry, *arguments, **options)

    def _may_call(self, entry: Any) -> bool:
        planned = self.app.conf.beat_schedule.get(entry.task)
        return (
            planned is not None
            and planned["schedule"] <= FREQUENT_TICK_SECONDS
            and entry.options.get("queue") in self.app.amqp.queues.consume_from
            and not (entry.args or entry.kwargs)
        )


def run_beat_in_worker() -> None:
    """Celery's own `worker --beat` forks, and so costs the memory of another process."""
    stopping = threading.Event()

    def run() -> None:
        while not stopping.is_set():
            service = Service(current_app, scheduler_cls=WorkerScheduler)
            try:
                signals.beat_init.send(sender=service)
                while not stopping.wait(max(service.scheduler.tick() or 0, 0)):
                    if service.scheduler.should_sync():
                        service.scheduler._do_sync()
                service.sync()
            except Exception:
                logger.exception("Beat failed, and starts again.")
                connection.close()
                stopping.wait(RESTART_SECONDS)

    thread = threading.Thread(target=run, name="beat", daemon=True)
    signals.worker_ready.connect(lambda **_: thread.start(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
