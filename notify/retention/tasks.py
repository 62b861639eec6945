from celery import shared_task

from notify.retention import sweeper


@shared_task(name="notify.retention.tasks.sweep")
def sweep() -> None:
    """Requeues itself while there is work, so that the queue's other tasks get their turn."""
    if sweeper.sweep():
        sweep.delay()
