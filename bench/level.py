"""Whether an hour of steady traffic, kept five minutes, ends with the rate and the size level.

`--scale` shortens the hour, and with it the five minutes and the minute of beat and autovacuum.
"""

import time
from collections import deque
from collections.abc import Iterator
from statistics import median

from bench.harness import Baseline, Bench, Figure
from bench.retention import ONE_DAY, TIMES, Ids, make_old, newest_ids, wake_sweep
from bench.webhooks.receiver import Receiver
from bench.webhooks.senders import new_sender, send_many
from tests.stack import Stack

SECONDS = 3600
KEPT_SECONDS = 300
TICK_SECONDS = 60
MESSAGES_A_SECOND = 500
FEWEST_SECONDS = 8


def run(bench: Bench) -> Iterator[Figure]:
    seconds = max(FEWEST_SECONDS, bench.scaled(SECONDS))
    kept, tick = bench.scaled(KEPT_SECONDS), bench.scaled(TICK_SECONDS)
    rates, sizes = [], []
    with Receiver() as receiver, bench.stack() as stack:
        stack.sql(f"ALTER SYSTEM SET autovacuum_naptime = {tick}")
        stack.sql("SELECT pg_reload_conf()")
        api = new_sender(stack, "steady", receiver.url())
        api.call("PATCH", "/app", {"retention": ONE_DAY})
        marks: deque[Ids] = deque([dict.fromkeys(TIMES, 0)])
        started = time.monotonic()
        for second in range(seconds):
            time.sleep(max(0, started + second - time.monotonic()))
            receiver.forget()
            sent_at = time.monotonic()
            send_many(api, MESSAGES_A_SECOND, inbox=True)
            arrived_at = receiver.wait_for_count(MESSAGES_A_SECOND)[-1].at
            rates.append(MESSAGES_A_SECOND / (arrived_at - sent_at))
            sizes.append(_megabytes(stack))
            marks.append(newest_ids(stack))
            if second >= kept:
                make_old(stack, marks.popleft(), marks[0])
            # At full length, beat and the sweep's own rests take over after the first time.
            if second == kept or (tick < TICK_SECONDS and second % tick == 0):
                wake_sweep(stack)
        [(left,)] = stack.sql("SELECT count(*) FROM core_notification")

    # The first half is the warm-up: the tables grow to what is kept and what awaits vacuum.
    quarter = seconds // 4
    third, last = slice(-2 * quarter, -quarter), slice(-quarter, None)
    before = Baseline("third quarter", median(rates[third]))
    name = "A second's messages, from call to receiver, last quarter"
    yield Figure(name, median(rates[last]), "/s", before, at_least=0.9)
    before = Baseline("third quarter", max(sizes[third]))
    yield Figure("Size of the database, last quarter", max(sizes[last]), "MB", before, at_most=1.05)
    yield Figure("Messages left", left, baseline=Baseline("sent", seconds * MESSAGES_A_SECOND))


def _megabytes(stack: Stack) -> float:
    return float(stack.sql("SELECT pg_database_size(current_database())")[0][0]) / 1e6
