"""Running totals over the entries. Triggers append to them and beat folds them."""

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from core.models.fields import UNCHECKED


class Span(models.IntegerChoices):
    """How many seconds a row covers."""

    UNFOLDED = 0, "unfolded"  # What one statement changed. Its time is cut to the minute.
    MINUTE = 60, "minute"
    HOUR = 3600, "hour"
    DAY = 86400, "day"
    MONTH = 2_592_000, "30 days"


class Tally(models.Model):
    """The entries that were created in one span of time and are alike now.

    Folding adds an unfolded row to one row of each span, so a sum takes the unfolded rows and the
    rows of just one span for any moment.
    """

    app = models.ForeignKey("core.App", related_name="+", **UNCHECKED)
    span = models.IntegerField(choices=Span)
    at = models.DateTimeField()
    channel = models.TextField()
    account = models.ForeignKey("channels.Account", null=True, related_name="+", **UNCHECKED)
    type = models.TextField()
    broadcast = models.ForeignKey("core.Notification", null=True, related_name="+", **UNCHECKED)
    variant = models.TextField()
    status = models.TextField()
    reason = models.TextField()
    error_class = models.TextField()

    entries = models.BigIntegerField()  # Those that clean-up has removed still count.
    listed = models.BigIntegerField()  # Those that a list would show.
    timed = models.BigIntegerField()  # Those that were sent, and so have a latency.
    latency_ms = models.BigIntegerField()
    changed_at = models.DateTimeField(null=True)  # On unfolded rows: their minute in the trend.

    class Meta:
        verbose_name = _("tally")
        verbose_name_plural = _("tallies")
        indexes = [
            models.Index(name="tally_unfolded", fields=["id"], condition=Q(span=Span.UNFOLDED)),
            models.Index(
                name="tally_by_broadcast",
                fields=["broadcast"],
                condition=Q(span=Span.MONTH, broadcast__isnull=False),
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                name="tally_once",
                fields=[
                    *("app", "span", "at", "channel", "account", "type", "broadcast", "variant"),
                    *("status", "reason", "error_class"),
                ],
                condition=Q(span__gt=Span.UNFOLDED),
                nulls_distinct=False,
            )
        ]


class Movement(models.Model):
    """What happened in one span of time, whenever the entries were created. The trend reads it."""

    app = models.ForeignKey("core.App", related_name="+", **UNCHECKED)
    span = models.IntegerField(choices=Span)
    at = models.DateTimeField()
    channel = models.TextField()
    account = models.ForeignKey("channels.Account", null=True, related_name="+", **UNCHECKED)

    queue_growth = models.BigIntegerField()
    retries = models.BigIntegerField()
    deaths = models.BigIntegerField()

    class Meta:
        verbose_name = _("movement")
        verbose_name_plural = _("movements")
        constraints = [
            models.UniqueConstraint(
                name="movement_once",
                fields=["app", "span", "at", "channel", "account"],
                nulls_distinct=False,
            )
        ]
