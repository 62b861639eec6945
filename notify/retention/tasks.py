from celery import shared_task

from notify.retention import sweeping


@shared_task
def sweep() -> None:
    """Never asks for itself again: the wait for the next tick leaves the database to delivery."""
    sweeping.sweep()
