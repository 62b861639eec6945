"""Keeps a set of processes running."""

import subprocess
import time
from collections.abc import Sequence
from typing import NoReturn

from config.launcher.logs import say, trim_log
from config.launcher.processes import Process

CHECK_SECONDS = 0.5
TRIM_LOGS_SECONDS = 2
# A child that keeps dying waits longer each time, so that it does not eat a core.
RESTART_DELAYS_SECONDS = (0, 1, 2, 5, 10, 30)
STEADY_SECONDS = 60


class Supervisor:
    def __init__(self, processes: Sequence[Process]) -> None:
        self.processes = processes
        self._deaths = {process.name: 0 for process in processes}
        self._started_at = {process.name: time.monotonic() for process in processes}
        self._restart_at: dict[str, float] = {}
        self._trim_at = 0.0

    def run(self) -> NoReturn:
        while True:
            time.sleep(CHECK_SECONDS)
            self.check(time.monotonic())

    def check(self, now: float) -> None:
        if trims_logs := now >= self._trim_at:
            self._trim_at = now + TRIM_LOGS_SECONDS
        for process in self.processes:
            if trims_logs:
                trim_log(process.log)
            if process.running:
                continue
            if process.is_resting:
                if not process.has_caller:
                    continue
                self._restart_at[process.name] = now
            if process.name not in self._restart_at:
                self._plan_restart(process, now)
            if now >= self._restart_at[process.name]:
                del self._restart_at[process.name]
                self._started_at[process.name] = now
                try:
                    process.start()
                except (OSError, subprocess.SubprocessError) as error:
                    say(f"{process.name} could not start: {error}", err=True)

    def _plan_restart(self, process: Process, now: float) -> None:
        was_steady = now - self._started_at[process.name] > STEADY_SECONDS
        deaths = 0 if was_steady else self._deaths[process.name]
        delay = RESTART_DELAYS_SECONDS[min(deaths, len(RESTART_DELAYS_SECONDS) - 1)]
        self._deaths[process.name] = deaths + 1
        self._restart_at[process.name] = now + delay
        say(f"{process.name} stopped; restarting it in {delay} s ({process.log})", err=True)
