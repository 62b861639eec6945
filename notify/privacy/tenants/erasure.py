"""Deletes a tenant: one field stops its sends and deliveries, and batches then erase its rows.

The request works for one loop's time, which is enough for most tenants, and a beat task does the
rest. The tenant's row goes last. Until then it keeps the progress, and keeps the id from new use.
"""

from collections.abc import Callable
from functools import partial

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from core import audit
from core.db.batching import repeat
from core.db.deadlocks import retry_deadlocks
from core.models import App, Tenant
from core.usage import check_unused
from notify.broadcasts.models import Broadcast
from notify.privacy.locking import erasing
from notify.privacy.tenants import messages, repeats, settings
from notify.tenants.actions import BLANK
from notify.workflows.models import OPEN, Run

# Does one batch after a position, "" at first. Returns the next position, or None when done.
Stage = Callable[[Tenant, str], str | None]


def _wait_for_writers(tenant: Tenant, position: str) -> None:
    """Those who began before it was deleted share a lock on its row until they commit."""
    Tenant.objects.select_for_update().values("pk").get(pk=tenant.pk)


STAGES: dict[str, Stage] = {
    "writers": _wait_for_writers,
    "withdrawal": messages.withdraw_some,
    "answers": repeats.clear_some_answers,  # While its notifications still say which are its.
    "messages": messages.delete_some,
    "events": repeats.delete_some_events,  # After the last entry that could cause one.
    "activity": messages.delete_some_activity,
    "windows": settings.delete_some_windows,
    "choices": settings.forget_choices,
    "accounts": settings.delete_accounts,
}


def unfinished_broadcasts(tenant: Tenant) -> QuerySet[Broadcast]:
    jobs = Broadcast.objects.unfinished().filter(app=tenant.app_id)
    return jobs.filter(notification__tenant=tenant.external_id).order_by("pk")


def workflows_running(tenant: Tenant) -> list[str]:
    """The codes of those that have open runs in it."""
    triggers = messages.notifications_in(tenant).exclude(workflow="")
    has_runs = Exists(Run.objects.filter(trigger=OuterRef("pk"), status__in=OPEN))
    return sorted(
        triggers.filter(has_runs).order_by().values_list("workflow", flat=True).distinct()
    )


def delete_tenant(app: App, tenant: Tenant) -> None:
    """Stop it. `erase_tenant`, or else the beat task, does the rest."""
    with transaction.atomic():
        check_unused(tenant)
        alive = Tenant.objects.filter(pk=tenant.pk, deleted_at=None)
        if not alive.update(deleted_at=Now(), **BLANK):
            return  # A twin of this call came first.
        audit.record(app, "tenant.delete", f"tenant {tenant}")


def erase_tenant(tenant: Tenant) -> bool:
    """Call outside a transaction, after `delete_tenant`. Returns whether its time ran out."""
    return repeat(partial(_erase_some, tenant.app_id, tenant.pk))


def finish_tenant_erasures() -> None:
    for tenant in Tenant.objects.filter(deleted_at__isnull=False).order_by("deleted_at"):
        if erase_tenant(tenant):
            return


@retry_deadlocks
def _erase_some(app_id: int, tenant_pk: int) -> bool:
    """Returns whether another batch can follow at once."""
    with erasing(app_id):
        row = Tenant.objects.filter(pk=tenant_pk, deleted_at__isnull=False)
        if (tenant := row.select_related("app").first()) is None:
            return False
        names = list(STAGES)
        stage = tenant.erasure_stage or names[0]
        try:
            position = STAGES[stage](tenant, tenant.erasure_position)
        except messages.HeldByWorker as held:
            row.update(erasure_position=held.resume_at)
            return False
        if position is None and stage == names[-1]:
            row.delete()
            return False
        following = names[names.index(stage) + 1] if position is None else stage
        row.update(erasure_stage=following, erasure_position=position or "")
    return True
