"""What keeps `notify up` small while nothing happens."""

import os
import socket
import subprocess
import sys
import threading
from types import SimpleNamespace

import psutil
import pytest
from django.conf import settings

from config.celery import app
from config.cli import memory
from config.launcher.machine import memory_bytes
from config.launcher.postgres import cache_settings
from config.launcher.processes import Process
from config.launcher.roles import on_demand
from config.launcher.supervisor import Supervisor
from config.scheduler import TICK_THREADS, Scheduler, TickThreads, WorkerScheduler
from core.rendering import sandbox
from tests.stack import wait_for

GIB = 2**30
NOT_IN_A_WORKER = {
    *("apprise", "authlib", "boto3", "chardet", "drf_spectacular.openapi", "flower.app"),
    *("lxml", "markdown_it", "openpyxl", "opentelemetry", "PIL", "requests"),
    *("rest_framework.views", "sentry_sdk", "unfold.admin", "config.urls", "prompt_toolkit"),
}
START_A_WORKER = """
import sys
from config.cli.preflight import load_redis_alone

load_redis_alone()

from config.celery import app
from config.cli.roles import run_worker
from config.environment import load_environment

app.Worker.start = lambda _: print(*sys.modules, file=sys.__stdout__)
run_worker(load_environment(), ["control"], with_beat=True)
"""
ANSWER_ONCE = """
import socket, sys
socket.socket(fileno=int(sys.argv[2])).accept()[0].sendall(b"hello")
"""


def test_a_worker_starts_without_the_console_or_any_features_library(tmp_path):
    environment = os.environ | {
        "NOTIFY_HOME": str(tmp_path),
        "NOTIFY_DATABASE_URL": settings.NOTIFY.database_url,
        "NOTIFY_REDIS_URL": settings.NOTIFY.redis_url,
        "NOTIFY_SECRET_KEY": settings.NOTIFY.secret_key,
    }
    command = [sys.executable, "-c", START_A_WORKER]

    loaded = set(subprocess.check_output(command, env=environment, text=True).split())

    assert "outbox.tasks" in loaded
    assert loaded & NOT_IN_A_WORKER == set()


def test_a_role_on_demand_runs_only_for_its_callers(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        role = on_demand(Process("role", [sys.executable, "-c", ANSWER_ONCE], tmp_path), listener)
        supervisor = Supervisor([role])
        for now in (0, 1):
            last = role.pid
            supervisor.check(now)
            assert role.pid == last

            with socket.create_connection(listener.getsockname(), timeout=30) as caller:
                wait_for(lambda: role.has_caller)
                supervisor.check(now)
                assert caller.recv(5) == b"hello"
            wait_for(lambda: role.is_resting)
        role.stop()


def test_memory_is_released_once_after_work_and_never_during_it():
    watch, held = memory.QuietWatch(), []
    for cpu_seconds in (5, 10, 10.1, 10.2):
        with sandbox.pool.lend(fresh=False):
            pass
        watch.check(cpu_seconds)
        held.append(bool(sandbox.pool.idle))

    assert held == [True, True, False, True]


@pytest.mark.parametrize(("gib", "cache"), [(0.25, "32MB"), (1, "64MB"), (64, "256MB")])
def test_the_databases_cache_follows_the_machines_memory(gib, cache):
    assert cache_settings(int(gib * GIB)) == {"shared_buffers": cache}


@pytest.mark.parametrize(
    ("membership", "file", "limit", "is_limited"),
    [
        ("0::/", "memory.max", GIB // 4, True),
        ("0::/slice/notify", "slice/memory.max", GIB // 4, True),
        ("4:memory:/docker/1", "memory/memory.limit_in_bytes", GIB // 4, True),
        ("0::/", "memory.max", "max", False),
    ],
)
def test_a_cgroups_limit_counts_as_the_machines_memory(
    tmp_path, membership, file, limit, is_limited
):
    for path, text in {"proc/self/cgroup": membership, f"sys/fs/cgroup/{file}": limit}.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(f"{text}\n")

    assert memory_bytes(tmp_path) == (limit if is_limited else psutil.virtual_memory().total)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("task", "queue", "how"),
    [
        ("config.ticks.every_second", "control", "called"),
        ("config.ticks.every_second", "another worker's", "published"),
        ("notify.retention.tasks.sweep", "bulk", "published"),
    ],
)
def test_beat_in_a_worker_calls_only_its_own_frequent_ticks(monkeypatch, task, queue, how):
    app.loader.import_default_modules()
    seen = []
    monkeypatch.setattr(app.tasks[task], "run", lambda: seen.append("called"))
    monkeypatch.setattr(Scheduler, "apply_async", lambda *_: seen.append("published"))
    entry = SimpleNamespace(task=task, args=[], kwargs={}, options={"queue": queue})

    WorkerScheduler(app, lazy=True).apply_async(entry)

    assert wait_for(lambda: seen) == [how]


def test_slow_ticks_do_not_pile_up():
    threads, done = TickThreads(), threading.Event()

    taken = [threads.offer(done.wait) for _ in range(TICK_THREADS + 1)]
    done.set()

    assert taken == [True] * TICK_THREADS + [False]
    wait_for(lambda: threads.offer(done.wait))
