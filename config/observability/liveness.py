"""Sends the heartbeats of workers and beat, from the loops that do their work."""

import time
from typing import Any

from celery import current_app, signals

from core.redis import heartbeats

BEAT_INTERVAL_SECONDS = 4

_beat_due = 0.0


def connect() -> None:
    signals.heartbeat_sent.connect(_worker_is_alive)
    signals.beat_init.connect(beat_is_alive)


def _worker_is_alive(**_: Any) -> None:
    heartbeats.record(current_app.amqp.queues.consume_from)


def beat_is_alive(**_: Any) -> None:
    global _beat_due
    if time.monotonic() >= _beat_due:
        _beat_due = time.monotonic() + BEAT_INTERVAL_SECONDS
        heartbeats.record([heartbeats.BEAT])
