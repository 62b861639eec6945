from django.db import models
from django.db.models.functions import Now


class Sweep(models.Model):
    """How far the scan over one kind of row has come, so that any worker can go on with it."""

    kind = models.TextField(primary_key=True)
    after_id = models.BigIntegerField(default=0)
    due_at = models.DateTimeField(db_default=Now())
    # A worker's lease on the whole sweep, which it renews with each batch.
    held_until = models.DateTimeField(null=True)
    # Of the scan so far: the rows that went, and the time of the batches in which none did.
    removed = models.BigIntegerField(db_default=0)
    wasted_seconds = models.FloatField(db_default=0)
