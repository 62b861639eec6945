"""What holds entries back: an app's retry policy, pauses, circuits and a broadcast's pace."""

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from core.models import AppSetting
from core.vocabulary import Channel

MAX_RETRIES = 100
MAX_BACKOFF_STEPS = 50
MAX_WAIT_SECONDS = 30 * 24 * 3600
MAX_LEASE_SECONDS = 3600


def _positive_up_to(limit: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(1), MaxValueValidator(limit)]


def default_backoff() -> list[int]:
    return [60, 120, 300, 600, 1800]


def default_urgent_backoff() -> list[int]:
    return [2, 10, 30, 60, 300]


class RetryPolicy(AppSetting):
    """An app has one row at most, and these defaults without one. `full_clean` checks it."""

    max_retry = models.IntegerField(
        _("retries after the first try"), default=5, validators=_positive_up_to(MAX_RETRIES)
    )
    ttl_seconds = models.IntegerField(
        _("seconds from first failure to giving up"),
        default=86400,
        validators=_positive_up_to(MAX_WAIT_SECONDS),
    )
    retry_backoff_schedule = ArrayField(
        models.IntegerField(validators=_positive_up_to(MAX_WAIT_SECONDS)),
        size=MAX_BACKOFF_STEPS,
        verbose_name=_("seconds between tries"),
        default=default_backoff,
    )
    urgent_backoff_schedule = ArrayField(
        models.IntegerField(validators=_positive_up_to(MAX_WAIT_SECONDS)),
        size=MAX_BACKOFF_STEPS,
        verbose_name=_("seconds between urgent tries"),
        default=default_urgent_backoff,
    )
    failed_retry_enabled = models.BooleanField(_("retry automatically"), default=True)
    failed_retry_interval_seconds = models.IntegerField(
        _("least seconds before a retry"), default=1, validators=_positive_up_to(MAX_WAIT_SECONDS)
    )
    sent_unconfirmed_timeout_seconds = models.IntegerField(
        _("seconds to wait for confirmation"),
        default=300,
        validators=_positive_up_to(MAX_WAIT_SECONDS),
    )
    lease_seconds = models.IntegerField(
        _("lease in seconds"), default=30, validators=_positive_up_to(MAX_LEASE_SECONDS)
    )
    send_timeout_seconds = models.IntegerField(
        _("send timeout in seconds"), default=10, validators=_positive_up_to(MAX_LEASE_SECONDS)
    )
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        verbose_name = _("retry policy")
        verbose_name_plural = _("retry policies")
        constraints = [
            models.UniqueConstraint(name="one_retry_policy_per_app", fields=["app"]),
            models.CheckConstraint(
                name="lease_outlasts_a_send",
                condition=Q(lease_seconds__gt=F("send_timeout_seconds")),
            ),
        ]

    def __str__(self) -> str:
        return str(self.app)

    def clean(self) -> None:
        lease, timeout = self.lease_seconds, self.send_timeout_seconds
        if lease and timeout and lease <= timeout:
            raise ValidationError({"lease_seconds": _("Must be longer than the send timeout.")})

    def backoff(self, retry_count: int, urgent: bool) -> int:
        """Seconds before the next try. The schedule's last step repeats."""
        schedule = self.urgent_backoff_schedule if urgent else self.retry_backoff_schedule
        return int(schedule[min(retry_count, len(schedule) - 1)])


class Pause(AppSetting):
    """Holds an account's entries, a channel's or, with neither set, all of the app's."""

    channel = models.CharField(_("channel"), choices=Channel, blank=True)
    account = models.ForeignKey(
        "channels.Account",
        models.CASCADE,
        verbose_name=_("account"),
        null=True,
        blank=True,
        related_name="+",
    )
    created_at = models.DateTimeField(_("since"), db_default=Now(), editable=False)

    class Meta:
        verbose_name = _("pause")
        verbose_name_plural = _("pauses")
        constraints = [
            models.UniqueConstraint(
                name="one_pause_per_scope",
                fields=["app", "channel", "account"],
                nulls_distinct=False,
            )
        ]

    def __str__(self) -> str:
        return str(self.account or self.channel or self.app)

    def covers(self, channel: str, account_id: int | None) -> bool:
        return self.channel in ("", channel) and self.account_id in (None, account_id)


class Circuit(models.Model):
    """An account's circuit breaker. An account that has never failed or been tested has no row."""

    account = models.OneToOneField(
        "channels.Account", models.CASCADE, primary_key=True, related_name="circuit"
    )
    failures = models.IntegerField(default=0)  # In a row.
    opened_at = models.DateTimeField(null=True)  # Null while the circuit is closed.
    error = models.TextField(default="")
    probes = models.IntegerField(default=0)
    next_probe_at = models.DateTimeField(null=True)
    # When a new single send may probe, ahead of the schedule. Null unless the account may be fine.
    early_probe_at = models.DateTimeField(null=True)
    turn = models.IntegerField(default=0, db_default=0)  # Probes taken since it opened.
    throttled_until = models.DateTimeField(null=True)  # The provider's `Retry-After`.

    class Meta:
        verbose_name = _("circuit")
        verbose_name_plural = _("circuits")


class Pace(models.Model):
    """A broadcast's own rate limit, which holds for each of its channels."""

    notification = models.OneToOneField(
        "core.Notification", models.CASCADE, primary_key=True, related_name="pace"
    )
    count = models.PositiveIntegerField()
    per_seconds = models.FloatField()

    class Meta:
        verbose_name = _("pace")
        verbose_name_plural = _("paces")
