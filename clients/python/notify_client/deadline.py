"""Makes a blocking request that ends on time, by waiting for it on another thread.

httpx's timeouts start again with each byte, and do not cover the lookup of a name. So a server
that drips its answer holds a plain request for as long as it likes.
"""

import contextvars
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import httpx


def request_within(seconds: float, http: httpx.Client, request: dict[str, Any]) -> httpx.Response:
    """Raises `TimeoutError` when the whole answer has not come by then."""
    end = time.monotonic() + seconds
    outcome: Future[httpx.Response] = Future()

    def fetch() -> None:
        try:
            with http.stream(**request) as response:
                response.stream = _BodyUntil(end, response.stream)
                response.read()
            outcome.set_result(response)
        except BaseException as error:
            outcome.set_exception(error)

    # The caller's context carries its trace. A daemon, so that an abandoned request holds no exit.
    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=[fetch], name="notify-call", daemon=True).start()
    return outcome.result(seconds)


class _BodyUntil(httpx.SyncByteStream):
    """Frees the thread and the connection of a request that nobody waits for any more."""

    def __init__(self, end: float, stream: Any) -> None:
        self._end, self._stream = end, stream

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if time.monotonic() > self._end:
                raise TimeoutError
            yield chunk

    def close(self) -> None:
        self._stream.close()
