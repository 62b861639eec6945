"""Checks the broadcasts that a segment's filter names."""

from typing import Any

from django.dispatch import receiver

from core.errors import Invalid
from core.models import App
from notify.broadcasts.models import Broadcast
from notify.segments.models import Activity
from notify.segments.signals import broadcasts_named
from outbox.models import Entry


@receiver(broadcasts_named)
def refuse_if_unknown(app: App, ids: set[int], field: str, **_: Any) -> None:
    """Where nothing is left of its mail, "did not open it" would pick everyone."""
    jobs = Broadcast.objects.filter(app=app, pk__in=ids)
    stored = set(jobs.values_list("pk", flat=True))
    ended = jobs.filter(completed_at__isnull=False, notification__workflow="")
    notifications = dict(ended.values_list("pk", "notification"))
    for pk in sorted(ids):
        mail = Entry.objects.filter(notification=notifications.get(pk, 0), channel="email")
        if pk in stored and (pk not in notifications or mail.exists()):
            continue
        if not Activity.objects.filter(app=app, opened_broadcasts__contains=[pk]).exists():
            no_mail = f"Broadcast {pk} sent no email, or retention has removed the record of it."
            raise Invalid.field(field, no_mail if pk in stored else f"No such broadcast: {pk}.")
