from datetime import timedelta

from celery import shared_task
from django.db.models.functions import Now

from channels.capture import KEPT_DAYS
from channels.models import CapturedMessage
from core.loops import delete_in_batches


@shared_task
def forget_old_captures() -> None:
    old = CapturedMessage.objects.filter(created_at__lt=Now() - timedelta(days=KEPT_DAYS))
    if delete_in_batches(old):
        forget_old_captures.delay()
