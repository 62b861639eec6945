"""The Celery app. A message only wakes a worker; the work itself waits in PostgreSQL."""

import os
import sys

from celery import Celery
from kombu import Queue

from config.environment import load_environment
from config.queues import ALL_QUEUES, CONTROL_QUEUE
from config.schedule import beat_schedule

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
# `notify migrate` runs Django's checks. A worker would load every view and admin page for them.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

environment = load_environment()
schedule = beat_schedule(environment)

_import_path = sys.path.copy()
app = Celery("notify")
# Celery puts the working folder first, where somebody else's `core` would shadow ours.
sys.path[:] = _import_path
app.conf.update(
    broker_url=environment.redis_url,
    broker_connection_timeout=environment.broker_connect_timeout_seconds,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    imports=["config.ticks"],
    task_queues=[Queue(name) for name in ALL_QUEUES],
    task_default_queue=CONTROL_QUEUE,
    # A tick that asks for its own next slice stays on its queue.
    task_routes={task: {"queue": tick["options"]["queue"]} for task, tick in schedule.items()},
    task_ignore_result=True,
    worker_pool="threads",
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_scheduler="config.scheduler:Scheduler",
    beat_schedule=schedule,
)
app.set_default()


def _packages_with_tasks() -> list[str]:
    from django.apps import apps

    return [each.name for each in apps.get_app_configs()] if app.conf.loads_all_tasks else []


def load_only_delivery_tasks() -> None:
    """For a worker of delivery queues alone, which is sent nothing but drains."""
    app.conf.update(imports=["outbox.tasks"], loads_all_tasks=False)


app.conf.update(loads_all_tasks=True)
app.autodiscover_tasks(_packages_with_tasks)
