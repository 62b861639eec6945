"""Gives memory back to the system once a busy process has gone quiet."""

import ctypes
import gc
import threading
import time

from core.rendering import sandbox

CHECK_SECONDS = 10
# Of one core. A process at rest uses less than a tenth of this.
BUSY_SHARE = 0.05


def release_memory() -> None:
    """Python and the C library both keep what was freed, and a sandbox keeps its caches."""
    sandbox.pool.close()  # The idle ones. The next rendering starts another.
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # Only glibc has it.
        trim(0)


class QuietWatch:
    """Releases memory at the first quiet check after a busy one, so never during work."""

    def __init__(self) -> None:
        self._cpu_seconds = 0.0
        self._was_busy = False

    def check(self, cpu_seconds: float) -> None:
        is_busy = cpu_seconds - self._cpu_seconds > BUSY_SHARE * CHECK_SECONDS
        if self._was_busy and not is_busy:
            release_memory()
        self._cpu_seconds, self._was_busy = cpu_seconds, is_busy

    def start(self) -> None:
        threading.Thread(target=self._run, name="memory", daemon=True).start()

    def _run(self) -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            self.check(time.process_time())
