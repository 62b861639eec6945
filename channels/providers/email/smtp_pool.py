"""Keeps an SMTP account's connections open between messages."""

import asyncio
import time

from channels.providers.email.smtp_connection import Connection

IDLE_SECONDS = 20.0  # Well inside the five minutes that RFC 5321 asks a server to wait.


class Pool:
    def __init__(self, size: int) -> None:
        self.slots = asyncio.Semaphore(size)
        self._idle: list[Connection] = []
        self._sweep: asyncio.TimerHandle | None = None

    def take_idle(self) -> Connection | None:
        """The most recently used connection, so that the others can go idle and close."""
        while self._idle:
            connection = self._idle.pop()
            if connection.is_ready:
                return connection
            connection.abort()
        return None

    def give_back(self, connection: Connection) -> None:
        connection.idle_since = time.monotonic()
        self._idle.append(connection)
        self._schedule_sweep()

    def close_idle(self, older_than: float = 0.0) -> None:
        deadline = time.monotonic() - older_than
        while self._idle and self._idle[0].idle_since <= deadline:
            self._idle.pop(0).quit()

    def _schedule_sweep(self) -> None:
        if self._sweep is None and self._idle:
            self._sweep = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._run_sweep)

    def _run_sweep(self) -> None:
        self._sweep = None
        self.close_idle(IDLE_SECONDS)
        self._schedule_sweep()
