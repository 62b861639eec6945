"""A webhook receiver on loopback, in a process of its own and as cheap as one can be.

The path says how it behaves: `/<delay in ms>/<percent of calls that fail>`.
"""

import asyncio
import multiprocessing
import os
import random
import re
import resource
import socket
import time
from multiprocessing.connection import Connection
from typing import NamedTuple, Self

import uvloop

from tests.stack import wait_for

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
UNAVAILABLE = b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n"

_PATH = re.compile(rb"POST /(\d+)/(\d+)")
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_KEY = re.compile(rb"webhook-id: (\S+)", re.IGNORECASE)
_NOTIFICATION = re.compile(rb'"notification_id":"(\d+)"')


class Arrival(NamedTuple):
    """A call that was answered with 200."""

    at: float  # By `time.monotonic`, which processes share.
    key: str
    notification_id: str


class Receiver:
    def __enter__(self) -> Self:
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=[other_end], daemon=True)
        self._process.start()
        self._port = self._pipe.recv()
        self._arrivals: list[Arrival] = []
        self._first_at: dict[str, float] = {}
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()

    def url(self, delay_ms: int = 0, failing_percent: int = 0) -> str:
        return f"http://127.0.0.1:{self._port}/{delay_ms}/{failing_percent}"

    def arrivals(self) -> list[Arrival]:
        self._pipe.send(None)
        for at, key, notification_id in self._pipe.recv():
            self._arrivals.append(Arrival(at, key.decode(), notification_id.decode()))
            self._first_at.setdefault(notification_id.decode(), at)
        return self._arrivals

    def first_arrivals(self) -> dict[str, float]:
        """When each notification first arrived."""
        self.arrivals()
        return self._first_at

    def forget(self) -> None:
        self.arrivals().clear()
        self._first_at.clear()

    def wait_for_count(self, count: int, timeout: float = 600) -> list[Arrival]:
        wait_for(lambda: len(self.arrivals()) >= count, timeout, interval=0.1)
        return self._arrivals

    def wait_for_notification(self, notification_id: str, timeout: float = 60) -> float:
        return wait_for(lambda: self.first_arrivals().get(notification_id), timeout, interval=0.02)


class _Connection(asyncio.Protocol):
    def __init__(self, arrivals: list[tuple[float, bytes, bytes]], chance: random.Random) -> None:
        self._arrivals, self._chance, self._buffer = arrivals, chance, b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        head, complete, body = self._buffer.partition(b"\r\n\r\n")
        if not complete or len(body) < int(_LENGTH.search(head)[1]):
            return
        self._buffer = b""
        delay_ms, failing_percent = map(int, _PATH.match(head).groups())
        fails = self._chance.random() * 100 < failing_percent
        if not fails:
            found = _KEY.search(head)[1], _NOTIFICATION.search(body)[1]
            self._arrivals.append((time.monotonic(), *found))
        answer = UNAVAILABLE if fails else OK
        if delay_ms:
            asyncio.get_running_loop().call_later(delay_ms / 1000, self._answer, answer)
        else:
            self._answer(answer)

    def _answer(self, answer: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(answer)


def _serve(pipe: Connection) -> None:
    arrivals: list[tuple[float, bytes, bytes]] = []
    chance, loop = random.Random(1), uvloop.new_event_loop()

    def report() -> None:
        pipe.recv()
        pipe.send(arrivals)
        arrivals.clear()

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(8192, most_files), most_files))
    listener = socket.create_server(("127.0.0.1", 0))
    serving = loop.create_server(lambda: _Connection(arrivals, chance), sock=listener, backlog=4096)
    loop.run_until_complete(serving)
    loop.add_reader(pipe.fileno(), report)
    os.set_blocking(pipe.fileno(), True)  # A long report does not fit in one write.
    pipe.send(listener.getsockname()[1])
    loop.run_forever()
