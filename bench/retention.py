"""How fast retention removes messages, and what it costs the sends that arrive meanwhile.

A message is a notification with its content, an inbox copy, a webhook entry and an attempt.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from celery import Celery

from bench.harness import Baseline, Bench, Figure, Stopwatch
from bench.harness.figures import ROUNDS
from bench.webhooks.receiver import Receiver
from bench.webhooks.senders import new_sender, send, send_many
from config.queues import BULK_QUEUE
from tests.stack import Api, Stack, wait_for

MESSAGES = 100_000
CONNECTIONS = 8
ONE_DAY = dict.fromkeys(("entries_days", "attempts_days", "inbox_days"), 1)
TIMES = {
    "core_notification": ("created_at", "send_at"),
    "inbox_message": ("visible_at",),
    "outbox_entry": ("created_at", "updated_at"),
    "outbox_attempt": ("at",),
}
Ids = dict[str, int]


def run(bench: Bench) -> Iterator[Figure]:
    count = bench.scaled(MESSAGES)
    with Receiver() as receiver, bench.stack() as stack:
        api = new_sender(stack, "short", receiver.url())
        api.call("PATCH", "/app", {"retention": ONE_DAY})
        _take_in(stack, api, receiver, 1000)  # Loads the provider.
        rounds = [_round(stack, api, receiver, count) for _ in range(ROUNDS)]
    intake, quiet, busy, alone, beside = map(median, zip(*rounds, strict=True))

    engine = Baseline("accepted in batches and delivered", intake)
    yield Figure("Messages removed, nothing else to do", quiet, "/s", engine, at_least=2)
    yield Figure("Messages removed, under sends", busy, "/s", engine)
    sends = Baseline("those sends", beside)
    yield Figure("Messages removed, under sends", busy, "/s", sends, at_least=2)
    without = Baseline("without retention", alone)
    yield Figure("Single sends, under retention", beside, "/s", without, at_least=0.8)


def _round(stack: Stack, api: Api, receiver: Receiver, count: int) -> list[float]:
    _take_in(stack, api, receiver, count)
    alone = _send_rate(api, lambda: time.sleep(max(2, count / 10_000)))
    busy_count = _make_all_old(stack)
    with Stopwatch() as busy:
        beside = _send_rate(api, lambda: _sweep(stack))

    intake = _take_in(stack, api, receiver, count)
    quiet_count = _make_all_old(stack)
    with Stopwatch() as quiet:
        _sweep(stack)
    return [intake, quiet_count / quiet.seconds, busy_count / busy.seconds, alone, beside]


def _take_in(stack: Stack, api: Api, receiver: Receiver, count: int) -> float:
    _wait_until_delivered(stack)
    receiver.forget()
    with Stopwatch() as intake:
        send_many(api, count, inbox=True)
        receiver.wait_for_count(count)
    _wait_until_delivered(stack)
    return count / intake.seconds


def _send_rate(api: Api, meanwhile: Callable[[], None]) -> float:
    """Single sends, as fast as they are answered, until `meanwhile` returns."""
    is_over = threading.Event()

    def send_in_turn() -> int:
        sent = 0
        with Api(api.url, api.key) as own:
            while not is_over.is_set():
                own.call("POST", "/notifications", send(sent, inbox=True))
                sent += 1
        return sent

    with Stopwatch() as sending, ThreadPoolExecutor(CONNECTIONS) as pool:
        senders = [pool.submit(send_in_turn) for _ in range(CONNECTIONS)]
        try:
            meanwhile()
        finally:
            is_over.set()
    return sum(sender.result() for sender in senders) / sending.seconds


def _make_all_old(stack: Stack) -> int:
    """Returns how many messages are due. No sweep starts on them before `wake_sweep`."""
    _wait_until_delivered(stack)
    _sweep(stack)  # Every kind has its row then.
    stack.sql("UPDATE retention_sweep SET due_at = now() + interval '1 day'")
    make_old(stack, dict.fromkeys(TIMES, 0), newest_ids(stack))
    stack.sql("VACUUM ANALYZE")
    return int(stack.sql("SELECT count(*) FROM core_notification")[0][0])


def _sweep(stack: Stack) -> None:
    wake_sweep(stack)
    is_over = "SELECT due_at > now() FROM retention_sweep WHERE kind = 'notifications'"
    with stack.connect() as connection:
        wait_for(lambda: connection.execute(is_over).fetchone() == (True,), timeout=900)
    old = "SELECT count(*) FROM core_notification WHERE created_at < now() - interval '1 day'"
    assert stack.sql(old) == [(0,)], "The sweep has left messages that were due."


def _wait_until_delivered(stack: Stack) -> None:
    waiting = "SELECT 1 FROM outbox_entry WHERE status <> 'sent' LIMIT 1"
    wait_for(lambda: not stack.sql(waiting), timeout=600, interval=0.2)


def newest_ids(stack: Stack) -> Ids:
    newest = ", ".join(f"(SELECT coalesce(max(id), 0) FROM {table})" for table in TIMES)
    return dict(zip(TIMES, stack.sql(f"SELECT {newest}")[0], strict=True))


def make_old(stack: Stack, after: Ids, until: Ids) -> None:
    """The shortest retention is a day, so these rows' times move two days back."""
    with stack.connect() as connection, connection.transaction():
        for table, columns in TIMES.items():
            moved = ", ".join(f"{column} = {column} - interval '2 days'" for column in columns)
            ids = [after[table], until[table]]
            connection.execute(f"UPDATE {table} SET {moved} WHERE id > %s AND id <= %s", ids)


def wake_sweep(stack: Stack) -> None:
    """Ends the scans' rest, and does what beat's next tick would."""
    stack.sql("UPDATE retention_sweep SET due_at = now()")
    with Celery(broker=stack.setting("NOTIFY_REDIS_URL"), set_as_current=False) as celery:
        celery.send_task("notify.retention.tasks.sweep", queue=BULK_QUEUE)
