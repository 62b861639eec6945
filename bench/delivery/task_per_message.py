"""The usual way: a Celery task for each message, which reads its row, posts it and marks it sent.

It keeps its connections open, uses no ORM, stores no task results, and prefetches freely.
"""

import os
import sys
import threading

import psycopg
import requests
from celery import Celery

from bench.delivery.bare_loop import body_of, signed
from bench.webhooks.receiver import Receiver
from config.launcher.processes import Process
from tests.stack import Stack

QUEUE = "task-per-message"
# For an instant receiver, and for a slow one. The better of each pair is the baseline.
QUICK_POOLS = (("prefork", 2 * (os.cpu_count() or 1)), ("threads", 8))
PATIENT_POOLS = (("prefork", 32), ("threads", 64))

app = Celery("task-per-message", broker=os.environ.get("BENCH_BROKER"), set_as_current=False)
app.conf.update(task_ignore_result=True, task_default_queue=QUEUE, worker_prefetch_multiplier=64)

_own = threading.local()


@app.task(name="post")
def post(row_id: int, url: str) -> None:
    if not hasattr(_own, "session"):
        _own.database = psycopg.connect(os.environ["BENCH_DATABASE"], autocommit=True)
        _own.session = requests.Session()
        _own.session.trust_env = False
    [body] = _own.database.execute("SELECT body FROM baseline WHERE id = %s", [row_id]).fetchone()
    _own.session.post(url, data=body, headers=signed(body), timeout=10).raise_for_status()
    _own.database.execute("UPDATE baseline SET sent_at = now() WHERE id = %s", [row_id])


def celery_rate(
    stack: Stack, receiver: Receiver, url: str, count: int, pools: tuple[tuple[str, int], ...]
) -> float:
    """Webhooks a second from a backlog, with the best of these pools."""
    return max(_rate(stack, receiver, url, count, pool, size) for pool, size in pools)


def _rate(stack: Stack, receiver: Receiver, url: str, count: int, pool: str, size: int) -> float:
    with stack.connect() as database:
        database.execute("DROP TABLE IF EXISTS baseline")
        database.execute(
            "CREATE TABLE baseline (id int PRIMARY KEY, body bytea, sent_at timestamp)"
        )
        with database.cursor().copy("COPY baseline (id, body) FROM STDIN") as copy:
            for number in range(count):
                copy.write_row((number, body_of(number)))
    broker = stack.setting("NOTIFY_REDIS_URL")
    with Celery(broker=broker, set_as_current=False) as publisher:
        for number in range(count):
            publisher.send_task("post", (number, url), queue=QUEUE)

    receiver.forget()
    options = [f"--pool={pool}", f"--concurrency={size}", "--without-gossip", "--without-mingle"]
    worker = Process(
        "baseline",
        [sys.executable, "-m", "celery", "-A", __name__, "worker", *options],
        stack.home.path / "outside",
        stack.environment
        | {"BENCH_BROKER": broker, "BENCH_DATABASE": stack.setting("NOTIFY_DATABASE_URL")},
    )
    worker.start()
    try:
        # Timed from a fifth of the way in, so that its start-up does not count against it.
        timed = receiver.wait_for_count(count)[count // 5 :]
    finally:
        worker.stop()
    return (len(timed) - 1) / (timed[-1].at - timed[0].at)
