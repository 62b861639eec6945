"""Beat's schedule. A tick only looks for due work, so a late one expires without running."""

from typing import Any

from config.environment import Environment
from config.queues import BULK_QUEUE, CONTROL_QUEUE

MINUTE = 60
HOUR = 3600


def beat_schedule(environment: Environment) -> dict[str, dict[str, Any]]:
    broadcast_interval = environment.broadcast_interval_seconds
    # Switched off, the ledger's sweep does nothing. Its stored schedule must still be valid.
    ledger_interval = max(environment.channel_event_sweep_seconds, 0) or HOUR
    ticks: list[tuple[str, float, str]] = [
        # Task, seconds between runs, queue.
        ("config.ticks.every_second", 1, CONTROL_QUEUE),
        ("config.ticks.every_five_seconds", 5, CONTROL_QUEUE),
        ("notify.broadcasts.tasks.wake_due_broadcasts", broadcast_interval, CONTROL_QUEUE),
        ("notify.monitoring.tasks.check_broadcast_rates", 5, CONTROL_QUEUE),
        ("outbox.tasks.tidy", 15, BULK_QUEUE),
        ("notify.campaigns.tasks.end_variant_tests", 15, BULK_QUEUE),
        ("core.tasks.forget_old_keys", HOUR, BULK_QUEUE),
        ("notify.bounces.tasks.poll_mailboxes", 5, BULK_QUEUE),
        ("notify.bounces.tasks.forget_handled_reports", HOUR, BULK_QUEUE),
        ("notify.recipients.tasks.finish_erasures", MINUTE, BULK_QUEUE),
        ("notify.retention.tasks.sweep", MINUTE, BULK_QUEUE),
        ("channels.tasks.forget_old_captures", HOUR, BULK_QUEUE),
        ("channels.tasks.erase_sensitive_captures", MINUTE, BULK_QUEUE),
        ("channels.tasks.forget_expired_suppressions", HOUR, BULK_QUEUE),
        ("notify.events.tasks.retry_failed_events", 5, BULK_QUEUE),
        ("notify.workflows.tasks.forget_expired", HOUR, BULK_QUEUE),
        ("notify.imports.tasks.forget_old_imports", HOUR, BULK_QUEUE),
        ("notify.signups.tasks.forget_expired_signups", HOUR, BULK_QUEUE),
        ("notify.signin.tasks.mail_resets", MINUTE, BULK_QUEUE),
        ("notify.signin.tasks.forget_expired", HOUR, BULK_QUEUE),
        ("outbox.tasks.forget_old_minutes", HOUR, BULK_QUEUE),
        ("channels.ledger.tasks.sweep_channel_events", ledger_interval, BULK_QUEUE),
    ]
    if environment.alert_to:
        ticks.append(("notify.monitoring.tasks.alert_operators", 10, CONTROL_QUEUE))
    if environment.search_url:
        ticks.append(("inbox.cluster.tasks.index_snapshots", 2, BULK_QUEUE))
    return {
        task: {
            "task": task,
            "schedule": seconds,
            "options": {"queue": queue, "expire_seconds": max(round(seconds), 2)},
        }
        for task, seconds, queue in ticks
    }
