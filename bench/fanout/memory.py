"""The most memory that each process held while a block ran."""

import contextlib
import threading
from collections import defaultdict
from typing import Self

import psutil

from tests.stack import Stack

SAMPLE_SECONDS = 0.5


class PeakMemory:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample)
        self.megabytes: dict[int, float] = defaultdict(float)  # By process id.

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _sample(self) -> None:
        while True:
            is_last = self._done.wait(SAMPLE_SECONDS)
            for process in self._stack.processes():
                with contextlib.suppress(psutil.NoSuchProcess):
                    memory = process.memory_info()
                    # Each of PostgreSQL's processes maps the server's one fixed buffer pool.
                    shared = getattr(memory, "shared", 0) if "postgres" in process.name() else 0
                    held = (memory.rss - shared) / 1e6
                    self.megabytes[process.pid] = max(self.megabytes[process.pid], held)
            if is_last:
                return
