from celery import shared_task

from notify.recipients import erasure


@shared_task
def finish_erasures() -> None:
    erasure.finish_erasures()
