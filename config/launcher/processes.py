"""Child processes that do not outlive their parent."""

import contextlib
import ctypes
import os
import pwd
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from config.launcher.errors import LaunchError
from config.launcher.logs import read_end
from config.launcher.priority import lower_priority

START_TIMEOUT_SECONDS = 120
STOP_TIMEOUT_SECONDS = 45
LEFTOVER_TIMEOUT_SECONDS = 5
POLL_SECONDS = 0.02
PR_SET_PDEATHSIG = 1

_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


@dataclass
class Process:
    """One program in a process group of its own, with a log and a record of its id."""

    name: str
    command: Sequence[str | Path]
    home: Path
    environment: Mapping[str, str] | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    options: Mapping[str, Any] = field(default_factory=dict)
    is_background: bool = False
    # Socket activation: it is started when somebody connects here, and may end when it likes.
    listener: socket.socket | None = None
    _child: subprocess.Popen[bytes] | None = field(default=None, init=False)

    @property
    def log(self) -> Path:
        return self.home / "logs" / f"{self.name}.log"

    @property
    def record(self) -> Path:
        return self.home / "run" / f"{self.name}.pid"

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def has_caller(self) -> bool:
        """Whether a connection waits at its listener."""
        return self.listener is not None and bool(select.select([self.listener], [], [], 0)[0])

    @property
    def is_resting(self) -> bool:
        """Whether it is started on demand, and has not begun or has ended in good order."""
        return self.listener is not None and (self._child is None or self._child.poll() == 0)

    def listens_on(self, port: int) -> bool:
        """Whether this very process does: an answer on the port could be another program's."""
        try:
            return self.running and any(
                connection.status == psutil.CONN_LISTEN and connection.laddr.port == port
                for connection in psutil.Process(self.pid).net_connections("tcp")
            )
        except psutil.Error:
            return False

    def start(self) -> None:
        self.stop()
        with self._open_log() as log:
            self._child = subprocess.Popen(
                self.command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Ctrl-C must reach only the parent, which stops its children in order.
                start_new_session=True,
                preexec_fn=self._die_with_parent,
                **{"cwd": self.home, **self.options},
            )
        if self.is_background:
            lower_priority(self._child.pid)
        # The record only helps to clear up after a killed parent. A full disk must not stop this.
        with contextlib.suppress(OSError, psutil.Error):
            born = psutil.Process(self._child.pid).create_time()
            self.record.parent.mkdir(exist_ok=True)
            self.record.write_text(f"{self._child.pid} {born} {self.stop_signal.value}")

    def _open_log(self) -> BinaryIO:
        try:
            self.log.parent.mkdir(parents=True, exist_ok=True)
            return self.log.open("ab")
        except OSError:
            return Path(os.devnull).open("ab")

    def wait_until(self, ready: Callable[[], bool], every: float = POLL_SECONDS) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not ready():
            self.require_running()
            if time.monotonic() > deadline:
                raise LaunchError(
                    f"{self.name} was not ready within {START_TIMEOUT_SECONDS} s ({self.log})"
                )
            time.sleep(every)

    def require_running(self) -> None:
        if not self.running:
            raise LaunchError(f"{self.name} did not start: {self.last_words()} ({self.log})")

    def run(self) -> None:
        """Run to the end, however long that takes. Its last line explains a failure."""
        self.start()
        try:
            if self._child and self._child.wait():
                raise LaunchError(self.last_words())
        finally:
            self.stop()

    def last_words(self) -> str:
        lines = read_end(self.log, 4096).decode(errors="replace").strip().splitlines()
        return lines[-1].removeprefix("Error: ") if lines else "it said nothing"

    def stop(self) -> None:
        stop_together([self])

    def _ask_to_stop(self) -> None:
        if self._child:
            self._child.send_signal(self.stop_signal)

    def _finish(self, deadline: float) -> None:
        if self._child is None:
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(max(0, deadline - time.monotonic()))
        _kill_group(self._child.pid)
        self._child.wait()
        self._child = None
        with contextlib.suppress(OSError):
            self.record.unlink()

    def _die_with_parent(self) -> None:
        if _prctl:
            _prctl(PR_SET_PDEATHSIG, self.stop_signal.value)


def stop_together(processes: Sequence[Process], timeout: float = STOP_TIMEOUT_SECONDS) -> None:
    """Ask each to stop, and kill what is left of them when the time is up."""
    deadline = time.monotonic() + timeout
    for process in processes:
        process._ask_to_stop()
    for process in processes:
        process._finish(deadline)


def stop_leftovers(home: Path) -> None:
    """End what a killed parent left running. The caller holds the home's lock."""
    records = list(home.glob("run/*.pid"))
    leftovers = []
    for record in records:
        with contextlib.suppress(psutil.Error, ValueError):
            pid, born, stop_signal = record.read_text().split()
            process = psutil.Process(int(pid))
            # Ids are reused, so the time of birth must match too.
            if abs(process.create_time() - float(born)) < 1:
                leftovers.append(process)
                process.send_signal(int(stop_signal))
    deadline = time.monotonic() + LEFTOVER_TIMEOUT_SECONDS
    while any(map(is_alive, leftovers)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    for process in leftovers:
        _kill_group(process.pid)
    for record in records:
        record.unlink()


def is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def unprivileged_user() -> pwd.struct_passwd | None:
    """Whom to run a program as when it refuses root; None when we are not root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def _kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
