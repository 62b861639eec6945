"""Webhooks a second from a backlog, the wait on an idle system, and what more workers add."""

import time
from collections.abc import Iterator
from functools import partial

from celery import Celery

from bench.delivery.bare_loop import CONCURRENCIES, bare_rate
from bench.delivery.task_per_message import PATIENT_POOLS, QUICK_POOLS, celery_rate
from bench.harness import Baseline, Bench, Figure, percentile, rounds
from bench.webhooks.receiver import Receiver
from bench.webhooks.senders import call_to_receiver_ms, new_sender, send_many
from tests.stack import Api, Stack, wait_for

BACKLOG = 20_000
CELERY_BACKLOG = 4_000
IDLE_CALLS = 200
IDLE_GAP_SECONDS = 0.1
SLOW_MS = 100
# A worker's slots, not the CPU, limit it against a receiver that takes this long.
LIMITING_MS = 1000
BACKLOG_PER_WORKER = 4_000
IN_STEP = 0.85
CELERY = "a Celery task each"
BARE = "bare aiohttp"


def run(bench: Bench) -> Iterator[Figure]:
    with Receiver() as receiver, bench.stack() as stack:
        if bench.headline:
            yield from _instant_receiver(bench, stack, receiver)
            return
        yield from _idle_wait(bench, stack, receiver)
        yield from _instant_receiver(bench, stack, receiver)
        yield from _slow_receiver(bench, stack, receiver)
        yield from _more_workers(bench, stack, receiver)


def _idle_wait(bench: Bench, stack: Stack, receiver: Receiver) -> Iterator[Figure]:
    api = new_sender(stack, "idle", receiver.url())
    call_to_receiver_ms(api, receiver)  # Loads the provider.
    waits = []
    for _ in range(bench.scaled(IDLE_CALLS)):
        time.sleep(IDLE_GAP_SECONDS)
        waits.append(call_to_receiver_ms(api, receiver))
    yield Figure("Call to receiver, idle, median", percentile(waits, 50), "ms", at_most=50)
    yield Figure("Call to receiver, idle, 99th", percentile(waits, 99), "ms", at_most=250)


def _instant_receiver(bench: Bench, stack: Stack, receiver: Receiver) -> Iterator[Figure]:
    name, url, count = "Webhooks, instant receiver", receiver.url(), bench.scaled(BACKLOG)
    api = new_sender(stack, "instant", url)
    call_to_receiver_ms(api, receiver)  # Loads the provider.
    celery = partial(celery_rate, stack, receiver, url, bench.scaled(CELERY_BACKLOG))
    ours, bare, usual = rounds(
        partial(drain_rate, api, receiver, count),
        bench.at_its_best(BARE, partial(bare_rate, url, count), CONCURRENCIES),
        bench.at_its_best(CELERY, celery, QUICK_POOLS),
    )
    yield Figure.of_rounds(name, ours, "/s", CELERY, usual, at_least=7)
    yield Figure.of_rounds(name, ours, "/s", BARE, bare, at_least=0.75)


def _slow_receiver(bench: Bench, stack: Stack, receiver: Receiver) -> Iterator[Figure]:
    name, url = f"Webhooks, {SLOW_MS} ms receiver", receiver.url(SLOW_MS)
    api = new_sender(stack, "slow", url)
    celery = partial(celery_rate, stack, receiver, url, bench.scaled(CELERY_BACKLOG))
    ours, usual = rounds(
        partial(drain_rate, api, receiver, bench.scaled(BACKLOG)),
        bench.at_its_best(CELERY, celery, PATIENT_POOLS),
    )
    yield Figure.of_rounds(name, ours, "/s", CELERY, usual, at_least=10)
    yield Figure("Memory of `notify up` after the backlogs", stack.megabytes(), "MB", at_most=700)


def _more_workers(bench: Bench, stack: Stack, receiver: Receiver) -> Iterator[Figure]:
    api = new_sender(stack, "scaling", receiver.url(LIMITING_MS))
    backlog = bench.scaled(BACKLOG_PER_WORKER)
    one = Baseline("one worker", drain_rate(api, receiver, backlog))
    running, doubles = 1, 0
    for workers in (2, 4):
        for number in range(running, workers):
            stack.start_role(f"worker-{number}", "worker", "--queues", "webhook")
        _wait_for_workers(stack, workers)
        running = workers
        rate = drain_rate(api, receiver, backlog * workers)
        doubles += len(receiver.arrivals()) - len(receiver.first_arrivals())
        yield Figure(f"{workers} workers", rate, "/s", one, at_least=workers * IN_STEP)
    yield Figure("Messages sent twice by several workers", doubles, at_most=0)


def _wait_for_workers(stack: Stack, count: int) -> None:
    with Celery(broker=stack.setting("NOTIFY_REDIS_URL"), set_as_current=False) as celery:
        wait_for(lambda: sum("webhook" in str(reply) for reply in celery.control.ping()) >= count)


def drain_rate(api: Api, receiver: Receiver, count: int) -> float:
    """From the call that resumes a paused app to the last arrival."""
    api.call("POST", "/outbox/pause", {})
    send_many(api, count)
    receiver.forget()
    started_at = time.monotonic()
    api.call("POST", "/outbox/resume", {})
    ended_at = receiver.wait_for_count(count)[count - 1].at
    wait_for(lambda: not api.call("GET", "/outbox/stats")["pending"])
    return count / (ended_at - started_at)
