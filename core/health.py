"""Whether the parts of the installation answer. Only the database is needed to accept work."""

import logging
import time
from collections.abc import Callable, Collection
from typing import Literal

from django.db import connection

from core import heartbeats
from core.outages import hanging_up_unless_answered
from core.redis import try_redis
from core.schemas import Output

Status = Literal["ok", "degraded", "down"]
Probe = Callable[[], object]

logger = logging.getLogger(__name__)


class Check(Output):
    status: Status
    latency_ms: float


class Readiness(Output):
    status: Status
    checks: dict[str, Check]


def _ask_database() -> bool:
    with connection.cursor() as cursor, hanging_up_unless_answered(cursor.connection.fileno()):
        cursor.execute("SELECT 1")
    return True


def _workers_are_alive() -> bool:
    return heartbeats.alive().issuperset(heartbeats.queue_names())


_probes: dict[str, Probe] = {
    "database": _ask_database,
    "redis": lambda: try_redis(lambda redis: redis.ping()),
    "workers": _workers_are_alive,
    "beat": lambda: heartbeats.BEAT in heartbeats.alive(),
}


def register(name: str, probe: Probe) -> None:
    """Add an optional part. It fails by raising or by returning something false, and promptly."""
    _probes[name] = probe


def readiness(without: Collection[str] = ()) -> Readiness:
    checks = {name: _check(name, probe) for name, probe in _probes.items() if name not in without}
    found = {check.status for check in checks.values()}
    worst: Status = "down" if "down" in found else "degraded" if "degraded" in found else "ok"
    return Readiness(status=worst, checks=checks)


def _check(name: str, probe: Probe) -> Check:
    started = time.perf_counter()
    try:
        answered = bool(probe())
    except Exception as error:
        logger.warning("The %s check failed (%s).", name, type(error).__name__)
        answered = False
    return Check(
        status="ok" if answered else "down" if name == "database" else "degraded",
        latency_ms=round((time.perf_counter() - started) * 1000, 1),
    )
