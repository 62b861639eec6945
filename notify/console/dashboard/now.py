"""The dashboard's live state of an app: queues, accounts, broadcasts and workers."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from celery import current_app
from django.db.models import Sum
from django.utils.translation import gettext_lazy as _

from channels import capture
from channels.accounts.selectors import accounts_of, sender_for
from channels.accounts.tenants import load_accounts
from core.models import App
from core.redis import heartbeats
from core.vocabulary import OUTSIDE_CHANNELS, Channel
from notify.accounts.admin import STATES, shown_states
from notify.bounces.models import BounceMailbox
from notify.broadcasts.models import Broadcast
from notify.broadcasts.models import Status as JobStatus
from notify.broadcasts.selectors import present
from notify.console.dashboard.outcomes import in_words
from notify.console.links import entries_url
from outbox.accounts.choice import FAILOVER_CHANNELS, choose, unnamed_candidates, use_of
from outbox.accounts.health import failing_tenant_accounts, health_of
from outbox.operations.filters import EntryFilter, Matching
from outbox.operations.selectors import oldest_time
from outbox.queue.states import UNFINISHED, WAITING, Status
from outbox.retry.policy import pauses_of
from outbox.stats.counts import all_time

TICK = timedelta(microseconds=1)
MAX_BROADCASTS = 5
MAX_TENANT_ACCOUNTS = 10
UNDER_WAY = (JobStatus.SCHEDULED, JobStatus.RUNNING, JobStatus.PAUSED)


@dataclass(frozen=True)
class Queue:
    channel: Channel
    counts: list[tuple[int, str]]  # Pending, then failed, each with the URL of its rows.
    oldest: str
    oldest_url: str
    is_paused: bool


@dataclass(frozen=True)
class Process:
    name: Any
    is_alive: bool
    note: str


def queues_of(app: App, now: datetime) -> list[Queue]:
    """Each channel that has an account, a pause or a backlog."""
    sums = all_time().filter(app=app, status__in=WAITING).values_list("channel", "status")
    waiting = +Counter({(c, status): n for c, status, n in sums.annotate(Sum("entries"))})
    paused = {pause.channel for pause in pauses_of(app) if not pause.account_id}
    served = {account.channel for account in accounts_of(app).values()}
    queues = []
    for channel in OUTSIDE_CHANNELS:
        times = [_oldest(app, channel, status) for status in WAITING if waiting[channel, status]]
        oldest = min(filter(None, times), default=None)
        if times or channel in paused | served:
            counts = [
                (waiting[channel, status], entries_url(app, channel=channel, status=status))
                for status in WAITING
            ]
            age = in_words(now - oldest) if oldest else ""
            moment = {"created_after": oldest, "created_before": oldest + TICK} if oldest else {}
            url = entries_url(app, channel=channel, **moment)
            queues.append(Queue(channel, counts, age, url, channel in paused))
    return queues


def is_wholly_paused(app: App) -> bool:
    return any(not (pause.channel or pause.account_id) for pause in pauses_of(app))


def dead_letters_of(app: App) -> int:
    dead = all_time().filter(app=app, status=Status.DEAD)
    return int(dead.aggregate(count=Sum("listed", default=0))["count"])


def accounts_with_health(app: App) -> list[dict[str, Any]]:
    """The app's own, and the tenants' that began to fail last. Unhealthy accounts come first."""
    failing = failing_tenant_accounts().filter(app=app).order_by("-circuit__opened_at")
    accounts = [*accounts_of(app).values(), *failing[:MAX_TENANT_ACCOUNTS]]
    load_accounts((app, account.tenant) for account in accounts)
    health = health_of(app, accounts)
    states = shown_states(app, accounts, health)
    mailbox_errors = dict(
        BounceMailbox.objects.filter(account__in=accounts).values_list("account", "error")
    )
    accounts.sort(key=lambda account: (health[account.pk].state == "ok", account.code))
    return [
        {
            "account": account,
            "health": own,
            "state": STATES[states[account.pk]],
            "tone": states[account.pk],
            "mailbox_error": mailbox_errors.get(account.pk),
            "use": use_of(app, account).label,
            "captures": sender_for(account).provider.captures,
        }
        for account in accounts
        for own in [health[account.pk]]
    ]


def undecided_channels(app: App) -> list[dict[str, Any]]:
    """Those with several accounts and no default, whose messages must each name one."""
    return [
        {"channel": channel.label, "accounts": ", ".join(account.code for account in accounts)}
        for channel in FAILOVER_CHANNELS
        if (accounts := choose(app, channel).undecided)
    ]


def unserved_channels(app: App) -> list[Channel]:
    """Those that the app sends by unless told otherwise, and has no account for."""
    wanted = [] if capture.is_on(app) else app.default_channels
    return [c for c in OUTSIDE_CHANNELS if c in wanted and not unnamed_candidates(app, c)]


def broadcasts_under_way(app: App) -> list[dict[str, Any]]:
    """A completed broadcast has all its rows, but may still be delivering them."""
    waiting = all_time().filter(app=app, status__in=UNFINISHED, broadcast__isnull=False)
    sums = waiting.values_list("broadcast").annotate(count=Sum("entries")).filter(count__gt=0)
    own = Broadcast.objects.with_notification().filter(app=app)
    delivering = own.filter(status=JobStatus.COMPLETED, notification__in=list(dict(sums)))
    jobs = list((own.filter(status__in=UNDER_WAY) | delivering).order_by("due_at")[:MAX_BROADCASTS])
    return [
        {
            "job": job,
            "percent": int(out.progress * 100),
            "state": job.get_status_display() if job.status in UNDER_WAY else _("Delivering"),
        }
        for job, out in zip(jobs, present(jobs), strict=True)
    ]


def processes() -> list[Process]:
    alive = heartbeats.alive()
    unserved = [queue.name for queue in current_app.conf.task_queues if queue.name not in alive]
    note = _("No worker for: %(queues)s") % {"queues": ", ".join(unserved)} if unserved else ""
    return [
        Process(_("Workers"), not unserved, note),
        Process("Beat", heartbeats.BEAT in alive, ""),
    ]


def _oldest(app: App, channel: Channel, status: Status) -> Any:
    return oldest_time(Matching([app], EntryFilter(channel=channel, status=status)), status)
