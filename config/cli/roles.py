"""What each long-running process does. Each imports only what it needs, to stay small."""

import contextlib
import gc
import math
import os
import resource
import socket
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from config.cli.garbage_collection import tune_garbage_collector
from config.environment import Environment
from config.launcher.ports import require_free
from config.observability.sentry import start_sentry
from config.queues import DELIVERY_QUEUES

# Above the cap on live streams: at this many open connections, the server accepts no more.
MAX_CONNECTIONS = 16384
WORKER_SWITCH_SECONDS = 0.002
# A drain holds a thread for each queue; the spare ones take wake-ups and ticks meanwhile.
SPARE_WORKER_THREADS = 5
WORKER_HEARTBEAT_SECONDS = 5


def run_web(environment: Environment, host: str, port: int) -> None:
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels

    # Granian shares a port with another Granian, in silence.
    require_free(host, port)
    _allow_open_files(2 * MAX_CONNECTIONS)
    # A collection in a forked process would copy every page that it shares with this one.
    gc.freeze()
    Granian(
        "config.asgi:application",
        address=host,
        port=port,
        interface=Interfaces.ASGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=environment.web_processes,
        backpressure=MAX_CONNECTIONS,
        workers_kill_timeout=math.ceil(environment.shutdown_grace_seconds),
        log_level=LogLevels.warning,
        # Its lines then reach our own handler, once a process has loaded Django.
        log_dictconfig={"loggers": {}},
    ).serve(target_loader=_load_application, wrap_loader=False)


def _load_application() -> Any:
    """Granian's own loader would put the working folder first on the import path."""
    from config.asgi import application

    return application


def run_worker(environment: Environment, queues: Sequence[str], *, with_beat: bool = False) -> None:
    _allow_open_files(MAX_CONNECTIONS)
    # After each query, a drain would wait 5 ms for the busy event loop to give up the interpreter.
    sys.setswitchinterval(WORKER_SWITCH_SECONDS)
    # The warning is about pickle, which no worker here accepts.
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    if set(queues) <= set(DELIVERY_QUEUES):
        from config.celery import load_only_delivery_tasks

        load_only_delivery_tasks()
    app = _prepared_celery(environment, "worker")
    if with_beat:
        from config.scheduler import run_beat_in_worker

        run_beat_in_worker()
    # Celery's command line would load a shell's libraries and Flower: 10 MB in each process.
    worker = app.Worker(
        queues=list(queues),
        concurrency=len(queues) + SPARE_WORKER_THREADS,
        hostname=f"{'+'.join(queues)}.{os.getpid()}@{socket.gethostname()}",
        heartbeat_interval=WORKER_HEARTBEAT_SECONDS,
        # Workers share nothing but the database, so they need not know of each other.
        without_gossip=True,
        without_mingle=True,
        quiet=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def run_beat(environment: Environment) -> None:
    _prepared_celery(environment, "beat").Beat(quiet=True).run()


def _prepared_celery(environment: Environment, role: str) -> Any:
    import django

    from config.celery import app
    from config.observability import liveness
    from notify.console.apps import ConsoleAdminConfig

    start_sentry(environment.sentry_dsn)
    ConsoleAdminConfig.loads_pages_at_start = False
    django.setup()
    liveness.connect()

    from config.cli.memory import QuietWatch
    from config.observability.telemetry import start_observing

    start_observing(role)
    QuietWatch().start()
    tune_garbage_collector()
    return app


def _allow_open_files(wanted: int) -> None:
    """Each connection is a file, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        with contextlib.suppress(ValueError, OSError):  # macOS has a lower ceiling of its own.
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
