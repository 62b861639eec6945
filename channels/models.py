from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from channels.accounts.registry import UnknownProvider, provider_class
from channels.vocabulary import OnUnknown, SuppressionReason, SuppressionSource
from core.encryption import EncryptedField
from core.models import App, AppSetting
from core.models.app import new_secret
from core.vocabulary import Channel


class Account(AppSetting):
    """An app's login at one provider, or that of one of its tenants."""

    code = models.CharField(_("code"), max_length=100)
    # It then serves this tenant alone. Blank for the app's own.
    tenant = models.CharField(_("tenant"), max_length=255, blank=True, db_default="", default="")
    channel = models.CharField(_("channel"), choices=Channel)
    provider = models.CharField(_("provider"), max_length=100)
    config = EncryptedField(_("settings"), default=dict, blank=True)
    enabled = models.BooleanField(_("enabled"), default=True)
    # On every channel, the lowest rank takes the sends that name no account. Email and SMS also
    # fail over to the higher ranks.
    rank = models.IntegerField(_("rank"), null=True, blank=True)
    rate_count = models.PositiveIntegerField(_("rate limit"), null=True, blank=True)
    rate_per_seconds = models.PositiveIntegerField(_("per seconds"), null=True, blank=True)
    concurrency = models.PositiveIntegerField(_("concurrency"), null=True, blank=True)
    # As the API takes them. `outbox.accounts.allowances` applies both.
    warm_up = models.JSONField(_("warm-up"), null=True, blank=True)
    domain_limits = models.JSONField(_("domain limits"), null=True, blank=True)
    on_unknown = models.CharField(_("on an unknown outcome"), choices=OnUnknown, blank=True)
    forward_url = models.CharField(_("forward URL"), max_length=2048, blank=True)
    # It belongs to a subscription: no message goes through it, and lists of accounts leave it out.
    for_events = models.BooleanField(db_default=False, default=False, editable=False)
    # A mailbox whose channel has lost a real account. It takes only the messages that name it.
    superseded = models.BooleanField(db_default=False, default=False, editable=False)
    hook_token = models.CharField(max_length=64, default=new_secret, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)
    updated_at = models.DateTimeField(_("updated"), db_default=Now(), editable=False)

    unaudited_fields = AppSetting.unaudited_fields | {"hook_token"}
    new_secret: str | None = None  # Set on the copy that has just made one, to be shown once.

    class Meta:
        verbose_name = _("account")
        verbose_name_plural = _("accounts")
        constraints = [
            models.UniqueConstraint(fields=["app", "code"], name="account_code_per_app"),
            models.CheckConstraint(
                condition=Q(rate_count__isnull=True, rate_per_seconds__isnull=True)
                | Q(rate_count__isnull=False, rate_per_seconds__isnull=False),
                name="account_rate_limit_is_whole",
            ),
        ]
        indexes = [
            # One tenant's accounts, and the apps' own without a pass over the tenants'.
            models.Index(fields=["tenant", "app"], name="account_by_tenant"),
            # For `channels_of_tenants`.
            models.Index(
                fields=["app", "channel"], condition=~Q(tenant=""), name="tenant_account_by_channel"
            ),
        ]

    def __str__(self) -> str:
        return self.code

    def save(self, *args: Any, update_fields: Any = None, **kwargs: Any) -> None:
        # A doubled SMS costs money and alarms people; elsewhere a gap is worse.
        default = OnUnknown.HOLD if self.channel == Channel.SMS else OnUnknown.RESEND
        self.on_unknown = self.on_unknown or default
        self.updated_at = Now()
        fields = update_fields and [*update_fields, "updated_at"]
        super().save(*args, update_fields=fields, **kwargs)
        self.refresh_from_db(fields=["updated_at"])

    def public_part(self, field: str, value: dict[str, Any]) -> dict[str, Any]:
        try:
            return provider_class(self.provider).config_class.without_secrets(value)
        except UnknownProvider:
            return {}  # It was uninstalled, and nothing else knows which keys are secret.

    @property
    def rate_limit(self) -> dict[str, int] | None:
        if self.rate_count and self.rate_per_seconds:
            return {"count": self.rate_count, "per_seconds": self.rate_per_seconds}
        return None

    @rate_limit.setter
    def rate_limit(self, limit: dict[str, int] | None) -> None:
        self.rate_count = limit["count"] if limit else None
        self.rate_per_seconds = limit["per_seconds"] if limit else None

    @property
    def hook_url(self) -> str:
        return f"{settings.NOTIFY.public_url}/hooks/{self.hook_token}"


class Suppression(models.Model):
    """One reason not to write to one address. Lifting it leaves the address's other reasons."""

    app = models.ForeignKey(App, models.CASCADE, verbose_name=_("app"), db_index=False)
    channel = models.CharField(_("channel"), choices=Channel)
    # Only for people to read, and emptied when its owner is erased. The digest does the matching.
    address = models.TextField(_("address"))
    digest = models.BinaryField(editable=False)
    # Reported through this tenant's own account, so it stops only that tenant's messages. The
    # digest then covers the tenant too, and the second digest finds the row by its address alone.
    tenant = models.CharField(_("tenant"), max_length=255, blank=True, db_default="", default="")
    address_digest = models.BinaryField(null=True, editable=False)
    reason = models.CharField(
        _("reason"), choices=SuppressionReason, default=SuppressionReason.MANUAL
    )
    # Blank where it was not recorded.
    source = models.CharField(_("source"), choices=SuppressionSource, blank=True, db_default="")
    # The provider's words, or an operator's note. It may quote the address, so erasure empties it.
    detail = models.TextField(_("detail"), blank=True, db_default="")
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    class Meta:
        verbose_name = _("suppression")
        verbose_name_plural = _("suppressions")
        constraints = [
            # Also the index of the check before each send. The digest is keyed by the app.
            models.UniqueConstraint(fields=["digest", "reason"], name="suppression_once")
        ]
        indexes = [
            models.Index(fields=["app", "id"], name="suppression_by_app"),
            models.Index(
                fields=["address_digest"],
                condition=Q(address_digest__isnull=False),
                name="suppression_by_address",
            ),
            models.Index(
                fields=["app", "tenant"], condition=~Q(tenant=""), name="suppression_by_tenant"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.channel} {self.reason} #{self.pk}"  # No address: this goes into logs.


class SoftBounceCount(models.Model):
    """How many messages in a row have bounced softly at one address."""

    digest = models.BinaryField(primary_key=True)  # The same hash as a suppression's.
    app = models.ForeignKey(App, models.CASCADE, related_name="+")
    count = models.PositiveIntegerField()
    last_at = models.DateTimeField()

    class Meta:
        verbose_name = _("soft bounce count")
        verbose_name_plural = _("soft bounce counts")


class CapturedMessage(models.Model):
    """A message that would have gone out."""

    app = models.ForeignKey(App, models.CASCADE, verbose_name=_("app"), db_index=False)
    key = models.CharField(_("idempotency key"), unique=True)
    channel = models.CharField(_("channel"), choices=Channel)
    account = models.CharField(_("account"), max_length=100, blank=True)
    address = models.TextField(_("address"), blank=True)
    recipient = models.CharField(_("recipient"), max_length=255, blank=True)
    notification_id = models.BigIntegerField(_("notification"), null=True, blank=True)
    type = models.CharField(_("type"), max_length=100)
    content = models.JSONField(_("content"))
    attachments = models.JSONField(_("attachments"), default=list)  # Described, not copied.
    unsubscribe_url = models.TextField(_("unsubscribe URL"), blank=True)
    sensitive = models.BooleanField(_("sensitive"), default=False, db_default=False)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    class Meta:
        verbose_name = _("captured message")
        verbose_name_plural = _("captured messages")
        indexes = [
            models.Index(fields=["app", "id"], name="captured_by_app"),
            models.Index(fields=["notification_id"], name="captured_by_notification"),
            models.Index(fields=["created_at"], name="captured_by_age"),
            # For `erase_sensitive_captures`.
            models.Index(
                fields=["created_at"],
                condition=Q(sensitive=True) & ~Q(content={}),
                name="captured_to_erase",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.type} #{self.pk}"
