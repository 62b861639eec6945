"""Inbox pages, counts, search and streams, in a table of five million messages."""

from collections.abc import Iterator

from bench.harness import Bench, Figure
from core.db.time_limits import long_work


def run(bench: Bench) -> Iterator[Figure]:
    with bench.servers() as stack:
        bench.set_up_django(stack)
        from bench.inbox import pages, seeding, streams

        with long_work():
            app = seeding.fill(bench)
        web = stack.start_web()
        yield from pages.measure(stack, app)
        yield from streams.measure(bench, stack, app, web)
