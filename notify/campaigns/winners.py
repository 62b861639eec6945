"""Ends the variant tests whose wait is over, by each variant's rate of opens or clicks."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from core.db.lookups import change
from core.db.sql import database_now
from notify.broadcasts import controls
from notify.broadcasts.models import Broadcast, Status
from notify.broadcasts.requests import Measure, VariantTest
from notify.engagement.counts import engagement_of
from outbox.queue.states import Status as EntryStatus
from outbox.stats.counts import counts_of


def end_due_tests() -> None:
    for job in _due().order_by("test_ends_at").only("notification"):
        _end_test(job)


def _due() -> QuerySet[Broadcast]:
    return Broadcast.objects.filter(status=Status.RUNNING, winner="", test_ends_at__lte=Now())


@transaction.atomic
def _end_test(found: Broadcast) -> None:
    job = controls.locked(found)
    if not _due().filter(pk=job.pk).exists():
        return  # An operator, or another worker, came first.
    test = VariantTest.model_validate(job.instructions["variant_test"])
    engagement = engagement_of(job)
    pending = counts_of([job.notification])[job.notification_id][EntryStatus.PENDING]
    if pending > engagement.sent + engagement.captured:
        # A rate limit or an outage has held most of the test back, so nothing is known yet.
        change(job, {"test_ends_at": database_now() + timedelta(seconds=test.wait_seconds)})
        return

    def rate(name: str) -> float:
        counts = engagement.variants.get(name)
        if counts is None or not counts.sent:
            return 0
        return (counts.opened if test.winner_by == Measure.OPENS else counts.clicked) / counts.sent

    # Of equals, the first that was listed.
    controls.pick_winner(job, max((each["name"] for each in job.request["variants"]), key=rate))
