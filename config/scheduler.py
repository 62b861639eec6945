"""Beat's scheduler."""

import time

from django_celery_beat.schedulers import DatabaseScheduler

LOOK_FOR_CHANGES_SECONDS = 5


class Scheduler(DatabaseScheduler):
    """Looks for edits to the schedule every few seconds, not several times for each tick."""

    _next_look = 0.0

    def schedule_changed(self) -> bool:
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + LOOK_FOR_CHANGES_SECONDS
        return bool(super().schedule_changed())
