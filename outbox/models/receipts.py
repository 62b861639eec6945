"""What providers reported later about the messages that they took."""

from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _


class UnmatchedReceipt(models.Model):
    """A `channels.inbound.Receipt` whose entry is unknown or still with its worker."""

    account = models.ForeignKey("channels.Account", models.CASCADE, related_name="+")
    event = models.TextField()
    key = models.UUIDField(null=True)
    message_id = models.TextField()
    address_digest = models.BinaryField()  # Enough to match, and nothing to erase.
    error = models.TextField()
    soft_bounce = models.BooleanField(db_default=False)
    source = models.TextField(db_default="hook")  # Of the suppression that it may lead to.
    url = models.TextField(db_default="")
    at = models.DateTimeField()
    arrived_at = models.DateTimeField(db_default=Now())
    due_at = models.DateTimeField(db_default=Now(), db_index=True)

    class Meta:
        verbose_name = _("unmatched receipt")
        verbose_name_plural = _("unmatched receipts")
