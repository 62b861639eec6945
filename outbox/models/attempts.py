"""What providers answered: a row for each try, and one for each part of a message."""

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from core.models.fields import UNCHECKED
from outbox.models.entries import Entry
from outbox.vocabulary import AttemptOutcome


class Attempt(models.Model):
    entry = models.ForeignKey(Entry, related_name="attempts", **UNCHECKED)
    account = models.ForeignKey("channels.Account", null=True, related_name="+", **UNCHECKED)
    at = models.DateTimeField(db_default=Now())
    outcome = models.TextField(choices=AttemptOutcome)
    error = models.TextField(db_default="")
    duration_ms = models.IntegerField(db_default=0)
    late = models.BooleanField(db_default=False)  # Reported after its worker had lost the lease.

    class Meta:
        verbose_name = _("attempt")
        verbose_name_plural = _("attempts")
        indexes = [
            models.Index(name="attempt_by_entry", fields=["entry"]),
            models.Index(name="attempt_late", fields=["at"], condition=Q(late=True)),
        ]


class PartReceipt(models.Model):
    """Kept for chat, and for any message sent in several parts. One plain part needs no row."""

    entry = models.ForeignKey(Entry, related_name="parts", **UNCHECKED)
    sequence = models.SmallIntegerField()
    part_type = models.TextField()
    success = models.BooleanField()
    platform_msg_id = models.TextField(db_default="")
    topic_id = models.TextField(db_default="")
    reply_target_id = models.TextField(db_default="")

    class Meta:
        verbose_name = _("part receipt")
        verbose_name_plural = _("part receipts")
        constraints = [
            models.UniqueConstraint(name="one_receipt_per_part", fields=["entry", "sequence"]),
        ]
