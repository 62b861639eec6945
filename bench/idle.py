"""What `notify up` costs at rest, what it keeps after a backlog, and how soon it starts."""

import time
from collections.abc import Iterator

import psutil

from bench.delivery.measures import drain_rate
from bench.harness import Baseline, Bench, Figure, Stopwatch
from bench.webhooks.receiver import Receiver
from bench.webhooks.senders import new_sender
from tests.stack import Stack

# A process looks every ten seconds whether it has gone quiet, and needs two looks.
SETTLE_SECONDS = 22
WATCH_SECONDS = 60
BACKLOG = 50_000
RETURN_SECONDS = 300
SERVERS = ("postgres", "redis-server")


def run(bench: Bench) -> Iterator[Figure]:
    with Receiver() as receiver, bench.stack() as stack:
        stack.stop()
        with Stopwatch() as start:
            stack.up()
        yield Figure("A later start, until ready", start.seconds, "s", at_most=15)

        # An installation that has been used holds more than one that has only started.
        message = {"to": {"id": "ada", "email": "ada@example.com"}, "content": {"title": "Hello"}}
        stack.api.call("POST", "/notifications", message)
        stack.operator()
        api = new_sender(stack, "backlog", receiver.url())
        drain_rate(api, receiver, 1)
        time.sleep(SETTLE_SECONDS)

        before = stack.cpu_seconds()
        with Stopwatch() as watch:
            time.sleep(bench.scaled(WATCH_SECONDS))
        share = 100 * (stack.cpu_seconds() - before) / watch.seconds
        yield Figure("CPU, all processes, of one core", share, "%", at_most=1)
        yield Figure("Memory (PSS), all processes", stack.megabytes(), "MB", at_most=500)

        at_rest = Baseline("before it", _own_megabytes(stack))
        drain_rate(api, receiver, bench.scaled(BACKLOG))
        yield Figure("Notify's own processes, as a backlog ends", _own_megabytes(stack), "MB")
        wait = max(bench.scaled(RETURN_SECONDS), SETTLE_SECONDS)
        time.sleep(wait)
        yield Figure(f"The same, {wait} s later", _own_megabytes(stack), "MB", at_rest, at_most=1.1)
        yield Figure("All processes then, with PostgreSQL's cache", stack.megabytes(), "MB")


def _own_megabytes(stack: Stack) -> float:
    def is_ours(process: psutil.Process) -> bool:
        return process.name() not in SERVERS

    return stack.megabytes(is_ours)
