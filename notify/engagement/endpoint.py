"""Answers opens and clicks on the event loop. One thread of its own does all database work."""

import asyncio
import logging
import math
import time
from base64 import b64decode
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from django.db import connection
from django.utils.encoding import iri_to_uri

from core import metrics
from core.api.asgi import Scope, Send, body_message, start_message
from core.db.errors import is_transient
from core.languages.catalogue import accepted, strings_for
from notify.engagement.buffer import BATCH, Buffer
from notify.engagement.keys import copied_keys, load_keys
from notify.engagement.machines import BURST, is_machine
from notify.engagement.recording import record
from outbox.tracking.links import CLICK_PATH, OPEN_PATH, Link

PATHS = (OPEN_PATH, CLICK_PATH)

WRITE_EVERY_SECONDS = 0.5
KEYS_EVERY_SECONDS = 300
KEYS_AT_MOST_EVERY_SECONDS = 5  # However many links fail their check.
WAIT_SECONDS = 3  # For the database, by a visitor or by a process that is stopping.

_GIF = b64decode("R0lGODlhAQABAIAAAAAAAAAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==")
_HEADERS = [
    ("Cache-Control", "no-store"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Robots-Tag", "noindex"),
]
_TEXT = ("Content-Type", "text/plain; charset=utf-8")

Answer = tuple[int, list[tuple[str, str]], bytes]
T = TypeVar("T")

logger = logging.getLogger(__name__)


def _said(scope: Scope, key: str) -> bytes:
    header = dict(scope["headers"]).get(b"accept-language", b"").decode("latin-1")
    return strings_for(accepted(header)).say(key).encode()


class Endpoint:
    def __init__(self) -> None:
        self._buffer = Buffer()
        self._thread = ThreadPoolExecutor(1, "tracking")
        self._keys = copied_keys()
        self._loading: asyncio.Task[bool] | None = None
        self._loaded_at = -math.inf
        self._writer: asyncio.Task[None] | None = None
        self._is_failing = False

    async def __call__(self, scope: Scope, send: Send) -> None:
        method, path = scope["method"], scope["path"]
        if method not in ("GET", "HEAD"):
            status, headers, body = 405, [("Allow", "GET, HEAD")], b""
        else:
            route, token = path[: len(OPEN_PATH)], path[len(OPEN_PATH) :]
            status, headers, body = await self._answer(route, token, scope)
            metrics.http_requests.add(method, f"{route}<token>", str(status))
        await send(start_message(status, [*headers, *_HEADERS, ("Content-Length", str(len(body)))]))
        await send(body_message(b"" if method == "HEAD" else body))

    def start(self) -> None:
        self._writer = asyncio.create_task(self._keep_writing())

    async def stop(self) -> None:
        if self._writer:
            self._writer.cancel()
            await asyncio.wait([self._writer])
        with suppress(TimeoutError):
            await asyncio.wait_for(self.write(everything=True), WAIT_SECONDS)

    async def write(self, *, everything: bool = False) -> None:
        """What cannot be written now is kept for the next call."""
        while batch := self._buffer.take(datetime.now(UTC) + 2 * BURST * everything):
            try:
                await self._in_thread(partial(record, batch))
            except asyncio.CancelledError:
                self._buffer.give_back(batch)
                raise
            except Exception as error:
                if not is_transient(error):
                    logger.exception("The opens and clicks of %d mails were lost.", len(batch))
                    continue
                if not self._is_failing:  # One line for each outage is enough.
                    logger.warning("Opens and clicks wait for the database.")
                self._is_failing = True
                self._buffer.give_back(batch)
                return
            self._is_failing = False
            if len(batch) < BATCH and not everything:
                break
        if dropped := self._buffer.dropped:
            self._buffer.dropped = 0
            logger.warning("%d opens and clicks were not counted: too many waited.", dropped)

    async def _answer(self, route: str, token: str, scope: Scope) -> Answer:
        link = Link.read(token)
        is_fitting = link is not None and bool(link.url) == (route == CLICK_PATH)
        is_signed = await self._is_signed(link) if link and is_fitting else False
        if is_signed is None:
            return 503, [_TEXT, ("Retry-After", "10")], _said(scope, "error_link_later")
        if link is None or not is_signed:
            return 404, [_TEXT], _said(scope, "error_tracked_link")
        if not is_machine(scope["method"], dict(scope["headers"])):
            self._buffer.add((link.app_id, link.entry_key), link.url, datetime.now(UTC))
        if link.url:
            return 302, [("Location", iri_to_uri(link.url))], b""
        return 200, [("Content-Type", "image/gif")], _GIF

    async def _is_signed(self, link: Link) -> bool | None:
        """None when only the database could tell, and it is away."""
        if link.is_signed_by_secret_key() or link.is_signed_by_app(self._keys.get(link.app_id)):
            return True
        loading = self._keys_as_of(KEYS_AT_MOST_EVERY_SECONDS)
        await asyncio.wait([loading], timeout=WAIT_SECONDS)
        if key := self._keys.get(link.app_id):
            return link.is_signed_by_app(key)
        return False if loading.done() and loading.result() else None

    def _keys_as_of(self, seconds_ago: float) -> asyncio.Task[bool]:
        is_old = time.monotonic() - self._loaded_at > seconds_ago
        if self._loading is None or (self._loading.done() and is_old):
            self._loading = asyncio.create_task(self._load_keys())
        return self._loading

    async def _load_keys(self) -> bool:
        try:
            self._keys = await self._in_thread(load_keys)
        except Exception as error:
            if not is_transient(error):
                logger.exception("The keys of tracking links could not be read.")
            return False
        finally:
            self._loaded_at = time.monotonic()
        return True

    async def _keep_writing(self) -> None:
        while True:
            self._keys_as_of(KEYS_EVERY_SECONDS)
            await asyncio.sleep(WRITE_EVERY_SECONDS)
            await self.write()

    async def _in_thread(self, work: Callable[[], T]) -> T:
        def run() -> T:
            try:
                return work()
            finally:
                connection.close()

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)
