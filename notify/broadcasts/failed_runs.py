"""Keeps a broadcast's failures when retention removes the workflow runs that tell of them."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import F, Q

from core.db.deletion import id_set
from notify.broadcasts.models import RUN_FAILED, Broadcast, Outcome
from notify.workflows.models import Run, RunStatus


def record_failed_runs(run_ids: Collection[int]) -> None:
    """Call it in the transaction that deletes these runs."""
    failed = Run.objects.filter(pk__in=id_set(run_ids), status=RunStatus.FAILED)
    if not (ids := list(failed.values_list("pk", flat=True))):
        return
    people = defaultdict(list)
    # Those merged into a digest have failed with it.
    runs = Run.objects.filter(Q(pk__in=ids) | Q(merged_into__in=ids, status=RunStatus.MERGED))
    for trigger_id, recipient_id in runs.values_list("trigger", "recipient"):
        people[trigger_id].append(recipient_id)
    jobs = Broadcast.objects.filter(notification__in=people).only("notification")
    for job in jobs.order_by("pk"):
        theirs = people[job.notification_id]
        Broadcast.objects.filter(pk=job.pk).update(
            success_count=F("success_count") - len(theirs),
            failure_count=F("failure_count") + len(theirs),
        )
        queued = job.outcomes.filter(outcome=Outcome.SUCCESS, recipient__in=theirs)
        queued.update(outcome=Outcome.FAILURE, reason=RUN_FAILED)
