"""Sends whose time limits share a timer still end one by one."""

import asyncio
import time

from channels.transport import event_loop
from channels.transport.deadlines import Deadline


async def seconds_until_timeout(limit, *, works_for, then_limit=None):
    """None when the work ends in time."""
    started_at = time.monotonic()
    try:
        async with asyncio.timeout(None) as timeout:
            deadline = Deadline(timeout)
            deadline.restart(limit)
            if then_limit is not None:
                deadline.restart(then_limit)
            try:
                await asyncio.sleep(works_for)
            finally:
                deadline.clear()
    except TimeoutError:
        return time.monotonic() - started_at
    return None


def test_ending_or_moving_one_limit_leaves_those_beside_it():
    async def together():
        return await asyncio.gather(
            seconds_until_timeout(0.1, works_for=0),
            seconds_until_timeout(0.1, works_for=0.3, then_limit=60),
            seconds_until_timeout(0.1, works_for=30),
            seconds_until_timeout(60, works_for=30, then_limit=0.1),
        )

    quick, extended, hanging, shortened = event_loop.run(together())

    assert (quick, extended) == (None, None)
    assert min(hanging, shortened) >= 0.09
