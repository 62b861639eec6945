from celery import shared_task

from outbox.figures import folding
from outbox.receipts.applying import retry_unmatched


@shared_task(queue="control")
def fold_tallies() -> None:
    folding.fold()


@shared_task(queue="bulk")
def forget_old_minutes() -> None:
    if folding.forget_old_minutes():
        forget_old_minutes.delay()


@shared_task(queue="control")
def retry_unmatched_receipts() -> None:
    retry_unmatched()
