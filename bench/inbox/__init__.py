"""Inbox pages, counts, search and streams, in a table of five million messages."""

from collections.abc import Iterator

from bench.harness import Bench, Figure


def run(bench: Bench) -> Iterator[Figure]:
    with bench.servers() as stack:
        bench.set_up_django(stack)
        from bench.inbox import pages, seeding, streams

        app = seeding.fill(bench)
        web = stack.start_web()
        yield from pages.measure(stack, app)
        yield from streams.measure(bench, stack, app, web)
