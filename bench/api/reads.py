"""The two calls of a page view, each with a person's own token."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from itertools import cycle, islice

import aiohttp

from bench.api.load import MANY_CONNECTIONS, add_people
from bench.harness.figures import Baseline, Figure, medians
from bench.harness.setting import Bench
from tests.stack import Api, Stack

PEOPLE = 200
PAGE = 20
MESSAGES_EACH = 30
CALLS = 3000
TEXTS = {"title": "Order {{ order }} is on its way", "body": "It arrives on {{ day }}."}

Headers = dict[str, str]


def measure(bench: Bench, stack: Stack, bare: Api) -> Iterator[Figure]:
    api = stack.new_app("reads")
    people = _fill_inboxes(api, bench.scaled(PEOPLE))
    _fill_bare_table(stack, len(people))
    stack.sql("VACUUM ANALYZE")
    calls = bench.scaled(CALLS)

    def rate(target: Api, path: str, expected: bytes, times: int, calls: int = calls) -> float:
        callers = islice(cycle(people), calls)
        return calls / asyncio.run(_get_all(f"{target.url}/api/v1{path}", callers, expected, times))

    page = ("/messages", b"is on its way", PAGE)
    count = ("/messages/unread-count", b'"count":%d' % MESSAGES_EACH, 1)
    # These also warm both servers up.
    for target, work in ((api, count), (bare, count), (bare, page)):
        rate(target, *work, len(people))
    first_reads = rate(api, *page, len(people))
    bare_pages, pages, bare_counts, counts = medians(
        lambda: rate(bare, *page),
        lambda: rate(api, *page),
        lambda: rate(bare, *count),
        lambda: rate(api, *count),
    )
    baseline = Baseline(f"a bare DRF view that reads {PAGE} rows", bare_pages)
    yield Figure(f"GET /messages, {PAGE} templated messages", pages, "/s", baseline, at_least=0.5)
    yield Figure("The same, when none was ever listed before", first_reads, "/s", baseline)
    baseline = Baseline("a bare DRF view with one count", bare_counts)
    yield Figure("GET /messages/unread-count", counts, "/s", baseline, at_least=1)


def _fill_inboxes(api: Api, people: int) -> list[Headers]:
    """Every message is a notification of its own, with its own values."""
    add_people(api, people)
    api.call("POST", "/templates", {"code": "order", "status": "active", "locales": {"en": TEXTS}})
    for turn in range(MESSAGES_EACH):
        items = [
            {"to": f"u{n}", "template": "order", "data": {"order": f"{n}-{turn}", "day": "Friday"}}
            for n in range(people)
        ]
        assert not api.call("POST", "/notifications/batch", {"items": items})["failed"]
    tokens = {f"u{n}": api.call("POST", f"/recipients/u{n}/token")["token"] for n in range(people)}
    # Notify knows the person from the token, and the bare views from the other header.
    return [{"Authorization": f"Bearer {t}", "X-Recipient": name} for name, t in tokens.items()]


def _fill_bare_table(stack: Stack, people: int) -> None:
    stack.sql(
        "CREATE TABLE bare_message (id bigserial PRIMARY KEY, recipient text, title text,"
        " body text, sent_at timestamptz, read_at timestamptz)"
    )
    stack.sql(
        "INSERT INTO bare_message (recipient, title, body, sent_at)"
        " SELECT 'u' || mod(n, %s), 'Order ' || n || ' is on its way', 'It arrives on Friday.',"
        " now() FROM generate_series(1, %s) AS n",
        [people, people * MESSAGES_EACH],
    )
    stack.sql("CREATE INDEX ON bare_message (recipient, id)")
    stack.sql("CREATE INDEX ON bare_message (recipient) WHERE read_at IS NULL")


async def _get_all(url: str, callers: Iterable[Headers], expected: bytes, times: int) -> float:
    async def get_in_turn(session: aiohttp.ClientSession) -> None:
        for headers in callers:
            async with session.get(url, headers=headers) as response:
                answer = await response.read()
                assert response.status == 200 and answer.count(expected) == times, answer[:500]

    async with aiohttp.ClientSession() as session:
        started_at = time.perf_counter()
        await asyncio.gather(*(get_in_turn(session) for _ in range(MANY_CONNECTIONS)))
        return time.perf_counter() - started_at
