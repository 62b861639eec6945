from django.db import models
from django.db.models.functions import Now


class LoginAttempt(models.Model):
    """A recent try that did not succeed. In PostgreSQL, so the limits hold while Redis is down."""

    # A keyed hash, since people type their password into the wrong box.
    username = models.CharField(max_length=64, db_index=True)
    network = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(db_default=Now(), db_index=True)
