"""Calls to the send routes, from several connections at once."""

import asyncio
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

import aiohttp
import orjson

from bench.webhooks.senders import BATCH, content
from tests.stack import Api

CONNECTIONS = 8
MANY_CONNECTIONS = 32
# These keep the server busy while the database works on another's batch.
BATCH_CONNECTIONS = 4

_numbers = count()


def add_people(api: Api, count: int = BATCH) -> None:
    for start in range(0, count, BATCH):
        items = [{"id": f"u{n}"} for n in range(start, min(start + BATCH, count))]
        api.call("POST", "/recipients/batch", {"items": items})


def _send() -> dict[str, Any]:
    """An inbox copy and one webhook for a stored recipient, with a text of its own."""
    number = next(_numbers)
    return {"to": f"u{number % BATCH}", "content": content(number), "channels": ["webhook"]}


def single_rate(api: Api, messages: int, connections: int = CONNECTIONS) -> float:
    bodies = [orjson.dumps(_send()) for _ in range(messages)]
    return messages / asyncio.run(post_all(api, "/notifications", iter(bodies), connections))


def batch_rate(api: Api, messages: int) -> float:
    calls = max(1, messages // BATCH)
    bodies = (orjson.dumps({"items": [_send() for _ in range(BATCH)]}) for _ in range(calls))
    path = "/notifications/batch"
    return calls * BATCH / asyncio.run(post_all(api, path, iter([*bodies]), BATCH_CONNECTIONS))


async def post_all(api: Api, path: str, bodies: Iterator[bytes], connections: int) -> float:
    headers = {"Authorization": f"Bearer {api.key}", "Content-Type": "application/json"}

    async def post_in_turn(session: aiohttp.ClientSession) -> None:
        for body in bodies:
            async with session.post(f"{api.url}/api/v1{path}", data=body) as response:
                answer = await response.read()
                assert response.status == 202 and b'"failed":[{' not in answer, answer[:500]

    async with aiohttp.ClientSession(headers=headers) as session:
        started_at = time.perf_counter()
        await asyncio.gather(*(post_in_turn(session) for _ in range(connections)))
        return time.perf_counter() - started_at
