"""Flower's own process. It reads the broker and nothing else, so it loads no Django."""

import hmac
import os

from config.environment import Environment
from config.launcher.ports import require_free

URL_PREFIX = "flower"
FORGET_WORKERS_AFTER_SECONDS = 120
MAX_REMEMBERED_TASKS = 1000


def credentials(secret_key: str) -> str:
    """What the web server shows Flower, so that its port is of no use to anybody else."""
    return "notify:" + hmac.new(secret_key.encode(), b"flower", "sha256").hexdigest()


def run_flower(environment: Environment, host: str, port: int, listener: int | None = None) -> None:
    """With the descriptor of a listening socket, it serves that, and ends when nobody calls."""
    if listener is None:
        require_free(host, port)
    # Celery loads Django wherever it finds this variable.
    os.environ.pop("DJANGO_SETTINGS_MODULE", None)
    os.environ["FLOWER_BASIC_AUTH"] = credentials(environment.secret_key)

    from celery import Celery
    from kombu import Queue, parse_url

    from config.queues import ALL_QUEUES

    if listener is not None:
        from config.flower.on_demand import serve_on

        serve_on(listener)
    app = Celery("notify", broker=environment.redis_url, fixups=[])
    app.conf.task_queues = [Queue(name) for name in ALL_QUEUES]
    app.conf.broker_connection_max_retries = None
    # Flower's own client, which reads the queues' lengths, takes no TLS options from the URL.
    app.conf.broker_use_ssl = parse_url(environment.redis_url).get("ssl", False)
    app.start(
        [
            "--quiet",
            "flower",
            f"--address={host}",
            f"--port={port}",
            f"--url_prefix={URL_PREFIX}",
            f"--purge_offline_workers={FORGET_WORKERS_AFTER_SECONDS}",
            f"--max_tasks={MAX_REMEMBERED_TASKS}",
            # A task is only a wake-up or a tick; events about each would triple the traffic.
            "--enable_events=false",
        ]
    )
