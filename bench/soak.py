"""Whether memory stays flat under twenty minutes of steady sending and reading."""

import statistics
import time
from collections.abc import Iterator

from bench.harness import Baseline, Bench, Figure
from tests.fixtures.receivers import Receiver
from tests.stack import Stack, wait_for

SECONDS = 20 * 60
SENDS_A_SECOND = 20
RECIPIENTS = 1000
SAMPLES = 40


def run(bench: Bench) -> Iterator[Figure]:
    with bench.stack() as stack, Receiver() as receiver:
        api = stack.api
        account = {"code": "hook", "channel": "webhook", "provider": "webhook"}
        api.call("POST", "/accounts", {**account, "config": {"url": receiver.url}})
        sends = max(SAMPLES, bench.scaled(SECONDS * SENDS_A_SECOND))
        samples = []
        started = time.monotonic()
        for number in range(sends):
            time.sleep(max(0, started + number / SENDS_A_SECOND - time.monotonic()))
            person = f"u{number % RECIPIENTS}"
            message = {
                "to": {"id": person, "email": f"{person}@example.com"},
                "content": {"title": f"Order {number}", "body": "It arrives on Friday."},
                "channels": ["in_app", "email", "webhook"],
            }
            api.call("POST", "/notifications", message)
            api.call("GET", "/messages", headers={"X-Recipient": person})
            if number % (sends // SAMPLES) == 0:
                samples.append(_own_megabytes(stack))
        wait_for(lambda: len(receiver.received) >= sends)

    # The first quarter is the warm-up: pools fill, and providers load on first use.
    quarter = len(samples) // 4
    early = Baseline("second quarter", statistics.median(samples[quarter : 2 * quarter]))
    late = statistics.median(samples[-quarter:])
    yield Figure("Memory (PSS) but for PostgreSQL, last quarter", late, "MB", early, at_most=1.03)


def _own_megabytes(stack: Stack) -> float:
    """PostgreSQL fills its fixed cache as the tables grow, which is no leak."""
    return stack.megabytes(lambda process: process.name() != "postgres")
