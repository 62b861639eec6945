"""The list, the count and a send with ten million messages stored, beside a million."""

import random
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from bench.harness import Baseline, Bench, Figure, Stopwatch
from bench.volume.seeding import INBOX_SIZE, UNREAD, fill, start
from bench.webhooks.senders import content
from tests.stack import Api

PEOPLE = (10_000, 100_000)
CALLS = 600
WARM_UP_CALLS = 100
A_FIFTH = 0.2


def run(bench: Bench) -> Iterator[Figure]:
    sizes = [bench.scaled(people) for people in PEOPLE]
    fewer, more = (f"{people * INBOX_SIZE:,} messages" for people in sizes)
    with bench.servers() as small, bench.servers() as large:
        apis = [start(small), start(large)]
        bench.say(f"Writing {fewer} and {more}")
        with ThreadPoolExecutor() as threads:
            list(threads.map(fill, (small, large), sizes))
        calls = {"GET /messages": _list, "GET /messages/unread-count": _count, "A send": _send}
        for name, call in calls.items():
            # Call by call in turns, so that a busy moment of the machine slows both alike.
            choose = random.Random(name).randrange
            pairs = [
                [_milliseconds(call, api, choose(n)) for api, n in zip(apis, sizes, strict=True)]
                for _ in range(WARM_UP_CALLS + CALLS)
            ]
            few, many = map(median, zip(*pairs[WARM_UP_CALLS:], strict=True))
            baseline = Baseline(f"with {fewer}", few)
            yield Figure(f"{name}, with {more}", many, "ms", baseline, at_most=1 + A_FIFTH)


def _milliseconds(call: Callable[[Api, int], None], api: Api, person: int) -> float:
    with Stopwatch() as watch:
        call(api, person)
    return watch.seconds * 1000


def _list(api: Api, person: int) -> None:
    page = api.call("GET", "/messages", headers={"X-Recipient": f"u{person}"})
    assert len(page["items"]) == 20, page


def _count(api: Api, person: int) -> None:
    unread = api.call("GET", "/messages/unread-count", headers={"X-Recipient": f"u{person}"})
    assert unread["count"] == UNREAD, unread


def _send(api: Api, person: int) -> None:
    body = {"to": f"u{person}", "content": content(person), "channels": ["in_app"]}
    api.call("POST", "/notifications", body)
