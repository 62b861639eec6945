"""The few threads on which all of a process's streams reach the database."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import connection

T = TypeVar("T")

# Apart, so that a crowd of new clients does not delay those already connected.
ADMITTING = ThreadPoolExecutor(1, "stream-admit")
READING = ThreadPoolExecutor(1, "stream-read")


async def in_thread(pool: ThreadPoolExecutor, work: Callable[..., T], *arguments: Any) -> T:
    def run() -> T:
        try:
            return work(*arguments)
        finally:
            connection.close()  # Back to the pool, as at the end of a request.

    return await asyncio.get_running_loop().run_in_executor(pool, run)
