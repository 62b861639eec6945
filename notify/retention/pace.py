"""The sweep's pace: flat out while nothing is sent, and a fixed share of the time otherwise."""

import time

from django.db.models import Max

from core.models import Notification
from outbox.models import Attempt

# A batch is timed by the clock, so a slow database lengthens the pause too.
PAUSE_PER_WORK = 2.0
LONGEST_PAUSE_SECONDS = 5.0


class Pace:
    def __init__(self) -> None:
        self._newest = _newest_ids()

    def give_way(self, worked_seconds: float) -> None:
        """Pauses if a send was accepted or attempted since the last call."""
        before, self._newest = self._newest, _newest_ids()
        if any(now > then for now, then in zip(self._newest, before, strict=True)):
            time.sleep(min(worked_seconds * PAUSE_PER_WORK, LONGEST_PAUSE_SECONDS))


def _newest_ids() -> list[int]:
    tables = (Notification._base_manager, Attempt._base_manager)
    return [rows.aggregate(newest=Max("pk"))["newest"] or 0 for rows in tables]
