from django.db import models
from django.db.models import Q


class IdempotencyKey(models.Model):
    """Proof that a request was carried out. It outlives the rows that the request made."""

    # Hashes, keyed by the app, so that the table holds no id or text of anyone's.
    key = models.UUIDField(primary_key=True)
    meaning = models.UUIDField()
    result = models.JSONField(null=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["expires_at"],
                condition=Q(expires_at__isnull=False),
                name="idempotency_expiry",
            )
        ]
