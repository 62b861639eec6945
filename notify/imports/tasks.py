from datetime import timedelta

from celery import shared_task
from django.db.models import Q
from django.db.models.functions import Now

from notify.imports.actions import drop_kept_files, wake
from notify.imports.models import Import, Status
from notify.imports.runner import due_imports, run_slice

# An import's errors quote cells, which may be personal data.
KEPT_FOR = timedelta(days=30)
UPLOAD_TIME_LIMIT = timedelta(hours=6)


@shared_task(name="notify.imports.tasks.run_import")
def run_import(job_id: int) -> None:
    if run_slice(job_id):
        wake(job_id)


@shared_task(name="notify.imports.tasks.wake_due_imports")
def wake_due_imports() -> None:
    """Finds the jobs whose wake-up or worker was lost."""
    for job_id in due_imports().values_list("pk", flat=True):
        wake(job_id)


@shared_task(name="notify.imports.tasks.forget_old_imports")
def forget_old_imports() -> None:
    waiting = Import.objects.exclude(status=Status.RUNNING)
    for job_id in waiting.filter(file_kept_until__lt=Now()).values_list("pk", flat=True):
        drop_kept_files(waiting.filter(pk=job_id, file_kept_until__lt=Now()))
    never_started = Q(status=Status.RUNNING, due_at=None, created_at__lt=Now() - UPLOAD_TIME_LIMIT)
    for job in Import.objects.filter(never_started | Q(finished_at__lt=Now() - KEPT_FOR)):
        job.delete()
