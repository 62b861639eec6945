"""The Celery app. A message only wakes a worker; the work itself waits in PostgreSQL."""

import os

from celery import Celery
from kombu import Queue

from config.environment import load_environment
from config.queues import ALL_QUEUES, CONTROL_QUEUE
from config.schedule import beat_schedule

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
# `notify migrate` runs Django's checks. A worker would load every view and admin page for them.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

environment = load_environment()

app = Celery("notify")
app.conf.update(
    broker_url=environment.redis_url,
    broker_connection_timeout=environment.broker_connect_timeout_seconds,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_queues=[Queue(name) for name in ALL_QUEUES],
    task_default_queue=CONTROL_QUEUE,
    task_ignore_result=True,
    worker_pool="threads",
    worker_prefetch_multiplier=1,
    beat_scheduler="django_celery_beat.schedulers:DatabaseScheduler",
    beat_schedule=beat_schedule(environment),
)
app.set_default()
app.autodiscover_tasks()
