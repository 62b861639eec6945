"""Workflow timers: a tick beside sleeping runs, runs that come due together, a busy digest."""

from collections.abc import Iterator

from bench.harness import Bench, Figure
from bench.workflows.measures import busy_digest, due_together, sleeping_runs
from bench.workflows.shop import Shop


def run(bench: Bench) -> Iterator[Figure]:
    with bench.stack() as stack:
        bench.set_up_django(stack)
        shop = Shop(stack, bench.scaled(100_000))
        # The sleepers stay in the table for the figures after theirs.
        yield from sleeping_runs(shop, bench.scaled(1_000_000))
        yield from due_together(shop)
        yield from busy_digest(shop, bench.scaled(10_000))
