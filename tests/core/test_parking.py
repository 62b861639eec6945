"""A send that waits for another thread's commit lets the next request begin."""

import asyncio
import threading

import pytest

from core.api import thread_pools
from core.api.thread_pools import ThreadPools, Work, park, unpark
from core.db import group_commit
from core.db.group_commit import GroupCommit
from core.errors import Overloaded


def after(seconds):
    return asyncio.get_running_loop().time() + seconds


async def started(pools, work, function, deadline=None):
    """Runs `function(hold)`, up to its call of `hold`. Gives its task, and what lets it go on."""
    reached, go = threading.Event(), threading.Event()

    def hold():
        reached.set()
        assert go.wait(20)

    task = asyncio.create_task(pools.run(work, "app", deadline, function, hold))
    assert await asyncio.to_thread(reached.wait, 20)
    return task, go


async def has_room(pools, work=Work.SEND):
    try:
        return await pools.run(work, "app", after(0.01), lambda: True)
    except Overloaded:
        return False


def parked(hold):
    park()
    hold()


def test_a_group_outgrows_its_callers_share(monkeypatch):
    monkeypatch.setattr(group_commit, "MAX_WAIT_SECONDS", 20)
    followers, sizes = threading.Semaphore(0), []
    commits = GroupCommit(before_waiting=lambda: (park(), followers.release()))

    def commit(items):
        sizes.append(len(items))
        return items

    async def scenario():
        pools = ThreadPools(3)
        first, go = await started(
            pools, Work.SEND, lambda hold: commits.join("app", 0, lambda _: [hold()])
        )
        calls = asyncio.gather(
            *(pools.run(Work.SEND, "app", None, commits.join, "app", n, commit) for n in range(20))
        )
        assert await asyncio.to_thread(lambda: all(followers.acquire(True, 20) for _ in range(19)))
        go.set()
        await first
        return await calls

    assert asyncio.run(scenario()) == list(range(20))
    assert sizes == [20]


def test_only_so_many_park_and_each_gives_back_what_it_holds(monkeypatch):
    monkeypatch.setattr(thread_pools, "MAX_PARKED_SENDS", 1)

    async def scenario():
        pools = ThreadPools(1)
        for _ in range(2):
            held = [await started(pools, Work.SEND, parked) for _ in range(2)]
            assert not await has_room(pools)
            for task, go in held:
                go.set()
                await task

    asyncio.run(scenario())


def test_other_work_does_not_park():
    async def scenario():
        pools = ThreadPools(1)
        task, go = await started(pools, Work.PROBE, parked)
        assert not await has_room(pools, Work.PROBE)
        go.set()
        await task

    asyncio.run(scenario())


def test_a_send_that_goes_on_alone_is_within_the_share_again():
    async def scenario():
        pools = ThreadPools(1)
        late, go_late = await started(
            pools, Work.SEND, lambda hold: (parked(hold), unpark()), deadline=0
        )
        alone, go = await started(pools, Work.SEND, lambda hold: (park(), unpark(), hold()))
        assert not await has_room(pools)
        go_late.set()
        with pytest.raises(Overloaded):
            await late
        go.set()
        await alone
        assert await has_room(pools)

    asyncio.run(scenario())
