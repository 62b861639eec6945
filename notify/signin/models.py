from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now

from core.encryption import EncryptedField

USER = settings.AUTH_USER_MODEL


class LoginAttempt(models.Model):
    """A recent try that did not succeed. In PostgreSQL, so the limits hold while Redis is down."""

    # A keyed hash, since people type their password into the wrong box.
    username = models.CharField(max_length=64, db_index=True)
    network = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(db_default=Now(), db_index=True)

    class Meta:
        db_table = "console_loginattempt"


class Identity(models.Model):
    """A user as the OpenID Connect provider knows them."""

    user = models.OneToOneField(USER, models.CASCADE, related_name="identity")
    issuer = models.TextField()
    subject = models.TextField()
    tokens = EncryptedField(null=True)  # To ask the provider again.
    confirmed_at = models.DateTimeField()  # When the provider last named the user's groups.
    checked_at = models.DateTimeField()  # When it was last asked.
    checking_until = models.DateTimeField(null=True)  # The lease of the request that is asking.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_per_subject")
        ]


class Authenticator(models.Model):
    """A user's TOTP app, once it has shown a right code."""

    user = models.OneToOneField(USER, models.CASCADE, related_name="authenticator")
    secret = EncryptedField()
    last_step = models.BigIntegerField()  # Of the last code taken, so that none works twice.
    recovery_digests = ArrayField(models.CharField(max_length=64))
    created_at = models.DateTimeField(db_default=Now())


class SessionGeneration(models.Model):
    """A session holds the number that it began with, so raising it ends all of a user's."""

    user = models.OneToOneField(USER, models.CASCADE, related_name="session_generation")
    number = models.PositiveIntegerField(default=0)


class Link(models.Model):
    """A link that works once. Only a hash of its token is stored."""

    class Purpose(models.TextChoices):
        INVITATION = "invitation"
        RESET = "reset"
        SIGN_IN = "sign_in"

    user = models.ForeignKey(USER, models.CASCADE, related_name="+")
    purpose = models.CharField(choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    user_digest = models.CharField(max_length=64)  # A new password or email voids the link.
    expires_at = models.DateTimeField()


class ResetRequest(models.Model):
    """A password reset that a worker has yet to mail."""

    email = models.TextField()
    language = models.CharField(max_length=16)
    created_at = models.DateTimeField(db_default=Now())


class MailAccount(models.Model):
    """The one email account that the operator trusts with invitations and resets."""

    account = models.OneToOneField("channels.Account", models.CASCADE, related_name="+")
    approved = EncryptedField()  # Its provider and config when it was chosen.
