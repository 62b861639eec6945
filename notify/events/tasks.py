from celery import shared_task

from core.loops import repeat
from notify.events.incoming.retrying import retry_due


@shared_task
def retry_failed_events() -> None:
    repeat(retry_due)
