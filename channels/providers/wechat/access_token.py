"""One access token for all workers.

`stable_token` gives every caller the same token, so workers never void each other's, even while
Redis is down. Redis only saves calls, and stops two workers from both forcing a new one.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from redis import Redis

from core.encryption import UnreadableSecret, seal, unseal
from core.redis import try_redis

T = TypeVar("T")

# WeChat hands out the next token in the last five minutes of the current one.
RENEW_EARLY_SECONDS = 240
MIN_LIFE_SECONDS = 1
# WeChat allows a forced refresh every 30 s, and 20 a day.
FORCE_INTERVAL_SECONDS = 30


class Grant(NamedTuple):
    token: str
    renew_at: float

    def is_usable(self, refused: str) -> bool:
        return self.token != refused and time.time() < self.renew_at


class SharedToken:
    def __init__(self, name: str, fetch: Callable[[bool], Awaitable[tuple[str, int]]]) -> None:
        """`fetch(force)` asks WeChat for a token and its life in seconds."""
        self._key = f"wechat-token:{name}"
        self._fetch = fetch
        self._grant = Grant("", 0)
        self._renewing = asyncio.Lock()

    async def get(self, refused: str = "") -> str:
        """The current token. Name one that WeChat has `refused` to get its successor."""
        async with self._renewing:
            if not self._grant.is_usable(refused):
                shared = await self._read_shared()
                usable = shared and shared.is_usable(refused)
                self._grant = shared if shared and usable else await self._renew(refused)
            return self._grant.token

    async def _renew(self, refused: str) -> Grant:
        token, life = await self._fetch(False)
        if token == refused and await self._may_force():
            token, life = await self._fetch(True)
        seconds = max(life - RENEW_EARLY_SECONDS, MIN_LIFE_SECONDS)
        grant = Grant(token, time.time() + seconds)
        if token != refused:  # Else it would overwrite what another worker is forcing right now.
            await _redis(lambda redis: redis.set(self._key, seal(grant), ex=seconds))
        return grant

    async def _may_force(self) -> bool:
        key = f"{self._key}:forced"
        won = await _redis(
            lambda redis: bool(redis.set(key, 1, nx=True, ex=FORCE_INTERVAL_SECONDS))
        )
        return won is not False

    async def _read_shared(self) -> Grant | None:
        sealed = await _redis(lambda redis: redis.get(self._key))
        try:
            return Grant(*unseal(sealed.decode())) if isinstance(sealed, bytes) else None
        except UnreadableSecret:
            return None


async def _redis(call: Callable[[Redis], T]) -> T | None:
    return await asyncio.to_thread(try_redis, call)
