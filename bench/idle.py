"""What `notify up` costs while nothing happens, and how soon it is back after a stop."""

import time
from collections.abc import Iterator

from bench.harness import Bench, Figure, Stopwatch

SETTLE_SECONDS = 10
WATCH_SECONDS = 60


def run(bench: Bench) -> Iterator[Figure]:
    with bench.stack() as stack:
        stack.stop()
        with Stopwatch() as start:
            stack.up()
        yield Figure("A later start, until ready", start.seconds, "s", at_most=15)

        # An installation that has been used holds more than one that has only started.
        message = {"to": {"id": "ada", "email": "ada@example.com"}, "content": {"title": "Hello"}}
        stack.api.call("POST", "/notifications", message)
        stack.operator()
        time.sleep(SETTLE_SECONDS)

        before = stack.cpu_seconds()
        with Stopwatch() as watch:
            time.sleep(bench.scaled(WATCH_SECONDS))
        share = 100 * (stack.cpu_seconds() - before) / watch.seconds
        yield Figure("CPU, all processes, of one core", share, "%", at_most=3)
        yield Figure("Memory (PSS), all processes", stack.megabytes(), "MB", at_most=700)
