"""Flower under `notify up`, by socket activation: it runs only while somebody uses it."""

import socket
import time
from typing import Any

from flower import command
from flower.app import Flower
from tornado.httpserver import HTTPServer

# An open page of Flower's asks every few seconds.
UNUSED_SECONDS = 120


class OnDemandFlower(Flower):
    listener: socket.socket
    _used_at = 0.0

    def start_http_server(self) -> int:
        self.listener.setblocking(False)
        HTTPServer(self).add_socket(self.listener)
        self._used_at = time.monotonic()
        self._stop_if_unused()
        return int(self.listener.getsockname()[1])

    def find_handler(self, request: Any, **options: Any) -> Any:
        self._used_at = time.monotonic()
        return super().find_handler(request, **options)

    def _stop_if_unused(self) -> None:
        left = self._used_at + UNUSED_SECONDS - time.monotonic()
        if left > 0:
            self.io_loop.call_later(left, self._stop_if_unused)
        else:
            self.stop()


def serve_on(descriptor: int) -> None:
    """Flower's command has no option for a socket that is open already."""
    OnDemandFlower.listener = socket.socket(fileno=descriptor)
    command.Flower = OnDemandFlower
