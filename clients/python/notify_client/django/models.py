from django.db import models
from django.utils import timezone


class QueuedSend(models.Model):
    """A send that Notify has not accepted. The row is deleted when it has."""

    key = models.TextField()  # Its `Idempotency-Key`.
    body = models.TextField()  # JSON. Empty once a sensitive send is refused.
    is_sensitive = models.BooleanField()
    to = models.CharField(max_length=255)
    type = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)
    # In the future while a relay holds the row. Null when Notify has refused it.
    due_at = models.DateTimeField(default=timezone.now, null=True, db_index=True)
    tries = models.PositiveIntegerField(default=0)
    error = models.TextField(default="")

    def __str__(self) -> str:
        return f"{self.type} to {self.to}"

    @property
    def status(self) -> str:
        return "waiting" if self.due_at else "refused"
