from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from channels.ledger.vocabulary import (
    MAX_ID_LENGTH,
    MAX_TYPE_LENGTH,
    ActorRole,
    Category,
    ChannelType,
    Tier,
)
from core.models import App


class Traced(models.Model):
    app = models.ForeignKey(
        App, models.CASCADE, verbose_name=_("app"), related_name="+", db_index=False
    )
    platform = models.CharField(_("platform"), max_length=100)
    # Its code and no foreign key, since the ledger outlives an account.
    account = models.CharField(_("account"), max_length=100, blank=True)
    platform_type = models.CharField(_("native type"), max_length=MAX_TYPE_LENGTH)
    tier = models.CharField(_("tier"), choices=Tier)
    category = models.CharField(_("category"), choices=Category, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.platform} {self.platform_type}"


class ChannelEvent(Traced):
    """One frame that was more than routine. Every column is a fixed word or an identifier."""

    channel_id = models.CharField(_("channel"), max_length=MAX_ID_LENGTH, blank=True)
    channel_type = models.CharField(_("channel type"), choices=ChannelType, blank=True)
    group_id = models.CharField(_("group"), max_length=MAX_ID_LENGTH, blank=True)
    actor_id = models.CharField(_("actor"), max_length=MAX_ID_LENGTH, blank=True)
    actor_role = models.CharField(_("actor's role"), choices=ActorRole, default=ActorRole.UNKNOWN)
    target_id = models.CharField(_("target"), max_length=MAX_ID_LENGTH, blank=True)
    self_related = models.BooleanField(_("concerns the bot"), default=False)
    message_id = models.CharField(_("message"), max_length=MAX_ID_LENGTH, blank=True)
    fingerprint = models.UUIDField(editable=False)
    created_at = models.DateTimeField(_("time"), db_default=Now())

    class Meta:
        verbose_name = _("channel event")
        verbose_name_plural = _("channel events")
        constraints = [
            models.UniqueConstraint(fields=["app", "fingerprint"], name="ledger_one_row_per_frame")
        ]
        indexes = [
            models.Index(fields=["app", "created_at", "id"], name="ledger_event_list"),
            models.Index(fields=["created_at"], name="ledger_event_sweep"),
        ]

    @property
    def summary(self) -> str:
        return str(Category(self.category or Category.UNKNOWN).label)


class FrameCounter(Traced):
    """How many frames of one native type an account has had. Never cleaned up."""

    count = models.BigIntegerField(_("count"))
    first_seen_at = models.DateTimeField(_("first seen"))
    last_seen_at = models.DateTimeField(_("last seen"))

    class Meta:
        verbose_name = _("frame counter")
        verbose_name_plural = _("frame counters")
        constraints = [
            models.UniqueConstraint(
                fields=["app", "platform", "account", "platform_type"],
                name="ledger_one_counter_per_type",
            )
        ]
