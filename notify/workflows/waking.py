"""Asks a worker to advance runs. A wake-up may be lost: beat's next tick asks again."""

from redis import Redis

from core.redis import try_redis
from outbox.wake import FLAG_MILLISECONDS, publish

ADVANCE_TASK = "notify.workflows.tasks.advance_runs"
_FLAG = "notify:wake:workflows"


def wake(*, insist: bool = False) -> None:
    """Does nothing if a wake-up is on its way already. Never raises."""

    def ask(redis: Redis) -> None:
        if redis.set(_FLAG, 1, px=FLAG_MILLISECONDS, nx=not insist):
            publish(ADVANCE_TASK, "bulk")

    try_redis(ask)


def expect_wake_ups() -> None:
    try_redis(lambda redis: redis.delete(_FLAG))
