"""The ceiling: aiohttp signs and posts the same bodies, with no database and no queue."""

import asyncio
import base64
import hmac
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime

import aiohttp
import orjson
import uvloop

from bench.harness import Stopwatch
from bench.webhooks.senders import BATCH, SECRET, content

CONCURRENCIES = (16, 64, 256)

_KEY = base64.b64decode(SECRET.removeprefix("whsec_"))


def body_of(number: int) -> bytes:
    data = {
        "notification_id": str(number),
        "recipient": f"u{number % BATCH}",
        "content": content(number),
        "metadata": {},
    }
    return orjson.dumps({"type": "general", "timestamp": datetime.now(UTC), "data": data})


def signed(body: bytes) -> dict[str, str]:
    key, now = str(uuid.uuid4()), str(int(time.time()))
    signature = base64.b64encode(hmac.digest(_KEY, f"{key}.{now}.".encode() + body, "sha256"))
    return {
        "Content-Type": "application/json",
        "webhook-id": key,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{signature.decode()}",
    }


def bare_rate(url: str, count: int, concurrency: int) -> float:
    """Webhooks a second."""
    return uvloop.run(_post_all(url, count, concurrency))


async def _post_all(url: str, count: int, concurrency: int) -> float:
    async def post(session: aiohttp.ClientSession, numbers: Iterator[int]) -> None:
        for body in map(body_of, numbers):
            async with session.post(url, data=body, headers=signed(body)) as answer:
                await answer.read()

    numbers = iter(range(count))
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        with Stopwatch() as watch:
            await asyncio.gather(*(post(session, numbers) for _ in range(concurrency)))
    return count / watch.seconds
