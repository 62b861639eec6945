from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from core.models import AppSetting, Recipient
from core.vocabulary import Channel


class NotificationType(AppSetting):
    """A kind of notification, which preferences attach to."""

    code = models.CharField(_("code"), max_length=100)
    name = models.CharField(_("name"), max_length=255, blank=True)
    section = models.CharField(_("section"), max_length=100, blank=True)
    channels = ArrayField(
        models.CharField(choices=Channel), verbose_name=_("channels"), default=list, blank=True
    )
    optional_channels = ArrayField(
        models.CharField(choices=Channel),
        verbose_name=_("optional channels"),
        default=list,
        blank=True,
    )
    mandatory = models.BooleanField(_("mandatory"), default=False)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    class Meta:
        verbose_name = _("type")
        verbose_name_plural = _("types")
        constraints = [models.UniqueConstraint(fields=["app", "code"], name="type_code_per_app")]

    def __str__(self) -> str:
        return self.code


class Topic(AppSetting):
    """A list of recipients. People can join and leave a public one by themselves."""

    code = models.CharField(_("code"), max_length=100)
    name = models.CharField(_("name"), max_length=255, blank=True)
    public = models.BooleanField(_("public"), default=False)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    class Meta:
        verbose_name = _("topic")
        verbose_name_plural = _("topics")
        constraints = [models.UniqueConstraint(fields=["app", "code"], name="topic_code_per_app")]

    def __str__(self) -> str:
        return self.code


class TopicMember(models.Model):
    """Someone who left keeps a row, not `subscribed`, so that no import puts them back."""

    # No foreign-key triggers: imports write these by the million.
    topic = models.ForeignKey(
        Topic,
        models.CASCADE,
        verbose_name=_("topic"),
        related_name="members",
        db_constraint=False,
        db_index=False,
    )
    recipient = models.ForeignKey(
        Recipient,
        models.CASCADE,
        verbose_name=_("recipient"),
        related_name="topic_memberships",
        db_constraint=False,
    )
    subscribed = models.BooleanField(_("subscribed"), db_default=True, default=True)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    class Meta:
        verbose_name = _("subscriber")
        verbose_name_plural = _("subscribers")
        constraints = [
            models.UniqueConstraint(fields=["topic", "recipient"], name="one_member_per_topic")
        ]


class HourlyCount(models.Model):
    """The last hour's notifications, for a recipient and type that have a limit."""

    recipient = models.ForeignKey(
        Recipient, models.CASCADE, related_name="+", db_constraint=False, db_index=False
    )
    type = models.CharField(max_length=100)
    # Unix time by notification id: a moving window, in which each notification counts once.
    admitted = models.JSONField(db_default={}, default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["recipient", "type"], name="one_count_per_type")
        ]
