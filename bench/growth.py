"""Whether ten times as many stored rows slow accepting and delivering, and what each row takes."""

from collections.abc import Iterator
from statistics import median

from bench.api.load import add_people, batch_rate, single_rate
from bench.delivery.measures import drain_rate
from bench.harness import Baseline, Bench, Figure
from bench.webhooks.receiver import Receiver
from bench.webhooks.senders import new_sender
from tests.stack import Api, Stack, wait_for

STORED_MESSAGES = 30_000
ROUNDS = 3
SINGLE_CALLS = 500
BATCH_MESSAGES = 3000
BACKLOG = 5000
AT_MOST_A_FIFTH_WORSE = 0.8
NAMES = ("POST /notifications", "/notifications/batch", "Webhooks, instant receiver")


def run(bench: Bench) -> Iterator[Figure]:
    with Receiver() as receiver, bench.stack() as stack:
        api = new_sender(stack, "growth", receiver.url())
        add_people(api)
        measured = []
        for stored in (bench.scaled(STORED_MESSAGES), bench.scaled(10 * STORED_MESSAGES)):
            bench.say(f"Sending and delivering up to {stored:,} messages")
            batch_rate(api, stored - api.call("GET", "/outbox/stats")["total"])
            _wait_until_delivered(api)
            each = _bytes_for_each(stack, stored)
            rounds = [_rates(bench, api, receiver) for _ in range(ROUNDS)]
            measured.append(list(map(median, zip(*rounds, strict=True))))
    for name, few, many in zip(NAMES, *measured, strict=True):
        baseline = Baseline("with a tenth of the rows", few)
        yield Figure(name, many, "/s", baseline, at_least=AT_MOST_A_FIFTH_WORSE)
    yield Figure("Stored for a message with its inbox copy and one delivery", each[0], "B")
    yield Figure("Write-ahead log for the same", each[1], "B")


def _bytes_for_each(stack: Stack, messages: int) -> list[float]:
    [sizes] = stack.sql("SELECT pg_database_size(current_database()), pg_current_wal_lsn() - '0/0'")
    return [float(size) / messages for size in sizes]


def _rates(bench: Bench, api: Api, receiver: Receiver) -> tuple[float, float, float]:
    api.call("POST", "/outbox/pause", {})
    single = single_rate(api, bench.scaled(SINGLE_CALLS))
    batch = batch_rate(api, bench.scaled(BATCH_MESSAGES))
    api.call("POST", "/outbox/resume", {})
    _wait_until_delivered(api)
    return single, batch, drain_rate(api, receiver, bench.scaled(BACKLOG))


def _wait_until_delivered(api: Api) -> None:
    wait_for(lambda: not api.call("GET", "/outbox/stats")["pending"], timeout=900, interval=0.5)
