"""What an erasure needs in order to find a person's rows."""

from django.db import models
from django.db.models.functions import MD5, Lower, Now

from core.encryption import EncryptedField
from core.models.fields import UNCHECKED
from core.models.recipient import Recipient


class FormerAddress(models.Model):
    """An address that a recipient had. Triggers write these, so that no writer can forget to."""

    recipient = models.ForeignKey(Recipient, related_name="former_addresses", **UNCHECKED)
    channel = models.TextField()
    address = models.TextField()

    class Meta:
        indexes = [
            models.Index(fields=["recipient"], name="former_address_by_recipient"),
            # The console's searches. Hashed, since a URL may be too long for an index.
            models.Index(MD5(Lower("address")), name="former_address_by_text"),
        ]


class Erasure(models.Model):
    """An erasure that is under way. It goes together with the recipient's empty row."""

    recipient = models.OneToOneField(
        Recipient, models.CASCADE, primary_key=True, related_name="erasure"
    )
    marks = EncryptedField()  # The id and the addresses to look for.
    # How far the search has come: a table's name, and a key of that table.
    table = models.TextField(default="")
    before_key = models.TextField(default="")
    # What is stored later is not searched: the id and the addresses may be in use again.
    created_at = models.DateTimeField(db_default=Now())
