"""Relays a process's own sends right after their commit, on one background thread.

The thread lives only while there is work. It is no daemon, so a script that ends just after its
commit waits for it. Whatever it leaves is still in the table, for the next relay.
"""

import logging
import os
import threading

from django.db import connections

from notify_client.client import Notify
from notify_client.django.relays import relay_rows

logger = logging.getLogger(__name__)


class _Worker:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._ids: list[int] = []
        self._is_running = False

    def add(self, ids: list[int]) -> None:
        with self._lock:
            self._ids += ids
            if self._is_running:
                return
            try:
                threading.Thread(target=self._run, name="notify-outbox", daemon=False).start()
                self._is_running = True
            except RuntimeError as error:  # The process is ending, or has no threads left.
                logger.warning("Sends wait for the next relay: %s", error)

    def _run(self) -> None:
        while ids := self._take():
            try:
                with Notify() as notify:
                    relay_rows(notify, ids)
            except Exception as error:
                logger.warning("Sends wait for the next relay: %r", error)
        connections.close_all()

    def _take(self) -> list[int]:
        with self._lock:
            ids, self._ids = self._ids, []
            self._is_running = bool(ids)
            return ids


_worker = _Worker()
relay_soon = _worker.add

if hasattr(os, "register_at_fork"):  # A child inherits the flag, but not the thread.
    os.register_at_fork(after_in_child=_worker.reset)
