from typing import Any

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from core.models import App, AppSetting, Recipient
from core.vocabulary import Channel, Origin
from notify.preferences.consents.vocabulary import ConsentSource, Subject

_UNCHECKED: dict[str, Any] = {"db_constraint": False, "db_index": False}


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
    # Those on which recipients were sent it, so that they are offered the right choices. Null
    # until its first send; empty for a type that goes only to bare addresses and destinations.
    sent_channels = ArrayField(models.CharField(choices=Channel), null=True, editable=False)
    # A tenant's send made it, and no send without a tenant has used it.
    only_in_tenants = models.BooleanField(db_default=False, default=False, editable=False)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    unaudited_fields = AppSetting.unaudited_fields | {"sent_channels", "only_in_tenants"}

    class Meta:
        verbose_name = _("type")
        verbose_name_plural = _("types")
        constraints = [models.UniqueConstraint(fields=["app", "code"], name="type_code_per_app")]

    def __str__(self) -> str:
        return self.code

    @property
    def is_app_wide(self) -> bool:
        """Whether every tenant may know of it. The app declares a type by giving it a setting."""
        settings = (self.name, self.section, self.channels, self.optional_channels, self.mandatory)
        return not self.only_in_tenants or any(settings)


class TypeUse(models.Model):
    """A tenant has sent this type. The statement that stores notifications writes these."""

    app = models.ForeignKey(App, models.CASCADE, related_name="+", **_UNCHECKED)
    tenant = models.CharField()
    type = models.CharField(max_length=100)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["app", "tenant", "type"], name="one_use_per_tenant")
        ]


class TopicKind(models.TextChoices):
    LIST = "list", _("List")  # Broadcasts reach it.
    WATCHERS = "watchers", _("Watchers")  # Sends reach it. An app may have millions.


class Topic(AppSetting):
    """A list of recipients. People can join and leave a public one by themselves."""

    code = models.CharField(_("code"), max_length=100)
    kind = models.CharField(
        _("kind"), choices=TopicKind, default=TopicKind.LIST, db_default=TopicKind.LIST
    )
    name = models.CharField(_("name"), max_length=255, blank=True)
    public = models.BooleanField(_("public"), default=False)
    signup = models.BooleanField(_("sign-up page"), default=False, db_default=False)
    welcome_workflow = models.CharField(
        _("welcome workflow"), max_length=100, blank=True, default="", db_default=""
    )
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    class Meta:
        verbose_name = _("topic")
        verbose_name_plural = _("topics")
        constraints = [models.UniqueConstraint(fields=["app", "code"], name="topic_code_per_app")]
        indexes = [
            models.Index(fields=["app", "id"], name="topic_by_app"),
            # Exports and preferences pages find an app's few lists among its watchers topics.
            models.Index(fields=["app", "id"], condition=Q(kind="list"), name="topic_lists"),
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def is_watchers(self) -> bool:
        return self.kind == TopicKind.WATCHERS

    @property
    def signup_url(self) -> str | None:
        if not self.signup:
            return None
        return f"{settings.NOTIFY.public_url}/signup/{self.app.code}/{self.code}"

    # A watchers topic is the app's data and not its configuration: no new revision, and no audit.
    def save(self, *args: Any, **kwargs: Any) -> None:
        was_a_list = Topic.objects.filter(pk=self.pk, kind=TopicKind.LIST)
        if self.is_watchers and not (self.pk and was_a_list.exists()):
            models.Model.save(self, *args, **kwargs)
        else:
            super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        if self.is_watchers:
            return models.Model.delete(self, *args, **kwargs)
        return super().delete(*args, **kwargs)


class TopicMember(models.Model):
    """A subscriber. Someone who left has no row here, and a `Consent` that keeps them out."""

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
    origin = models.CharField(_("added by"), choices=Origin, db_default="", editable=False)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    class Meta:
        verbose_name = _("subscriber")
        verbose_name_plural = _("subscribers")
        constraints = [
            models.UniqueConstraint(fields=["topic", "recipient"], name="one_member_per_topic")
        ]

    def __str__(self) -> str:
        return f"{self.recipient} · {self.topic}"


class TopicGrowth(models.Model):
    """How many joined and left a list in one statement. Only appended, so writers never wait."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="growth", **_UNCHECKED)
    joined = models.IntegerField(db_default=0)
    gone = models.IntegerField(db_default=0)
    at = models.DateTimeField(db_default=Now())

    class Meta:
        indexes = [models.Index(fields=["topic", "at"], name="growth_by_topic")]


class Consent(models.Model):
    """One decision about what someone may be sent. A change of mind is a new row.

    A row with a `digest` belongs to that address, and its `recipient` is only who decided.
    """

    # No foreign-key triggers: imports write these by the million.
    app = models.ForeignKey(
        App, models.CASCADE, verbose_name=_("app"), related_name="+", **_UNCHECKED
    )
    recipient = models.ForeignKey(
        Recipient, models.DO_NOTHING, null=True, related_name="+", **_UNCHECKED
    )
    digest = models.BinaryField(null=True)  # The keyed hash that the suppression list uses.
    subject = models.CharField(_("about"), choices=Subject)
    # A type's or a topic's. No foreign key, so that the choice holds for one that is made again.
    code = models.CharField(_("code"), db_default="")
    channel = models.CharField(_("channel"), choices=Channel, db_default="")  # "" for all.
    tenant = models.CharField(db_default="")  # "" for a choice that holds in the whole app.
    granted = models.BooleanField(_("choice"), null=True)  # Null takes an earlier choice back.
    source = models.CharField(_("source"), choices=ConsentSource)
    origin = models.CharField(choices=Origin)
    # Whether the verdict reads it. False once it is replaced, and for what is only history:
    # a membership or a suppression, which its own table holds.
    in_force = models.BooleanField(db_default=False)
    decided_at = models.DateTimeField(_("time"), db_default=Now())
    # Of a sign-up: when and from where. Never on an address's row, which outlives an erasure.
    evidence = models.JSONField(null=True)

    class Meta:
        verbose_name = _("consent")
        verbose_name_plural = _("consents")
        indexes = [
            # The verdict for a recipient, however long their history is.
            models.Index(
                fields=["recipient"], condition=Q(in_force=True, digest=None), name="consent_held"
            ),
            models.Index(fields=["recipient"], name="consent_by_recipient"),
            # For deleting a tenant.
            models.Index(
                fields=["app", "tenant"], condition=~Q(tenant=""), name="consent_by_tenant"
            ),
            models.Index(
                fields=["digest", "in_force"],
                condition=Q(digest__isnull=False),
                name="consent_by_address",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_subject_display()} {self.code}".strip()


class HourlyCount(models.Model):
    """The last hour's notifications, for a recipient and type that have a limit."""

    recipient = models.ForeignKey(
        Recipient, models.CASCADE, related_name="+", db_constraint=False, db_index=False
    )
    type = models.CharField(max_length=100)
    tenant = models.CharField(db_default="")
    # Unix time by notification id: a moving window, in which each notification counts once.
    admitted = models.JSONField(db_default={}, default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["recipient", "type", "tenant"], name="one_count_per_tenant"
            )
        ]
