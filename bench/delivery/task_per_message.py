"""The usual way: a Celery task for each message, which reads its row, posts it and marks it sent.

It keeps its connections open, uses no ORM, stores no task results, and prefetches freely.
"""

import os
import sys
import threading
from contextlib import ExitStack
from typing import NamedTuple

import psycopg
import requests
from celery import Celery

from bench.delivery.bare_loop import body_of, signed
from bench.webhooks.receiver import Receiver
from config.launcher.processes import Process
from tests.stack import Stack

QUEUE = "task-per-message"
CORES = os.cpu_count() or 1


class Pool(NamedTuple):
    kind: str
    size: int = 1
    workers: int = 1


# For an instant receiver, and for a slow one. The best of each is the baseline.
QUICK_POOLS = (
    Pool("prefork", 2 * CORES),
    Pool("threads", 8),
    Pool("solo", workers=CORES),
    Pool("solo", workers=2 * CORES),
)
PATIENT_POOLS = (Pool("prefork", 32), Pool("threads", 64), Pool("threads", 64, CORES))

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


def celery_rate(stack: Stack, receiver: Receiver, url: str, count: int, pool: Pool) -> float:
    """Webhooks a second from a backlog."""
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
    command = [sys.executable, "-m", "celery", "-A", __name__, "worker", f"--pool={pool.kind}"]
    command += [f"--concurrency={pool.size}"]
    command += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    servers = {"BENCH_BROKER": broker, "BENCH_DATABASE": stack.setting("NOTIFY_DATABASE_URL")}
    with ExitStack() as running:
        for number in range(pool.workers):
            name, folder = f"baseline-{number}", stack.home.path / "outside"
            own = [*command, f"--hostname={name}"]
            worker = Process(name, own, folder, stack.environment | servers)
            worker.start()
            running.callback(worker.stop)
        # Timed from a fifth of the way in, so that its start-up does not count against it.
        timed = receiver.wait_for_count(count)[count // 5 :]
    return (len(timed) - 1) / (timed[-1].at - timed[0].at)
