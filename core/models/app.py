import secrets
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models, transaction
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from core.encryption import EncryptedField, hmac_sha256
from core.errors import InvalidSection
from core.models.audit import Audited
from core.vocabulary import Channel, Delivery, Role, Scope

OWN_SOURCE = "notify"
BUILT_IN_LAYOUT = "default"  # Its code, unless the app has a layout of that code.


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def default_sections() -> list[dict[str, Any]]:
    return [
        {"code": "system", "titles": {"en": "System", "zh": "系统"}, "source": OWN_SOURCE},
        {"code": "activity", "titles": {"en": "Activity", "zh": "动态"}, "source": OWN_SOURCE},
    ]


def default_actions() -> list[str]:
    return ["url"]


def default_channels() -> list[str]:
    return [Channel.IN_APP.value, Channel.EMAIL.value]


class App(Audited):
    """A product that sends through Notify. Every other row belongs to exactly one."""

    code = models.SlugField(_("code"), max_length=64, unique=True)
    name = models.CharField(_("name"), max_length=255, blank=True)
    locale = models.CharField(_("locale"), max_length=35, default="en")
    timezone = models.CharField(_("time zone"), max_length=64, default="UTC")
    sections = models.JSONField(_("sections"), default=default_sections)
    actions = ArrayField(
        models.CharField(), verbose_name=_("actions"), default=default_actions, blank=True
    )
    link_hosts = ArrayField(
        models.CharField(), verbose_name=_("link hosts"), default=list, blank=True
    )
    default_channels = ArrayField(
        models.CharField(choices=Channel),
        verbose_name=_("default channels"),
        default=default_channels,
    )
    default_preferences = models.JSONField(_("default preferences"), default=dict, blank=True)
    strict_types = models.BooleanField(_("strict types"), default=False)
    delivery = models.CharField(_("delivery"), choices=Delivery, default=Delivery.LIVE)
    tencent_im = EncryptedField(_("Tencent IM"), null=True, blank=True)
    profile_attributes = ArrayField(
        models.CharField(), verbose_name=_("profile attributes"), default=list, blank=True
    )
    retention = models.JSONField(_("retention"), default=dict, blank=True)
    tracking = models.JSONField(_("tracking"), default=dict, db_default={}, blank=True)
    brand = models.JSONField(_("brand"), default=dict, blank=True)
    # The app's own words on its hosted pages: by locale, then by key.
    strings = models.JSONField(_("strings"), default=dict, db_default={}, blank=True)
    # The code of the layout around email that brings no HTML and names none. Null is plain text.
    layout = models.CharField(  # noqa: DJ001
        _("layout"), max_length=100, null=True, blank=True, default=BUILT_IN_LAYOUT
    )
    token_secret = EncryptedField(_("token secret"), default=new_secret, editable=False)
    old_token_secret = EncryptedField(null=True, editable=False)
    old_token_secret_expires_at = models.DateTimeField(null=True, editable=False)
    # Never rotated: stored hashes, such as those of suppressed addresses, must keep matching.
    hash_key = EncryptedField(default=new_secret, editable=False)
    # Random, not counted: a change that was rolled back must not pass for a later one.
    revision = models.UUIDField(default=uuid4, editable=False)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    class Meta:
        verbose_name = _("app")
        verbose_name_plural = _("apps")

    def __str__(self) -> str:
        return self.code

    def save(self, *args: Any, update_fields: Any = None, **kwargs: Any) -> None:
        self.revision = uuid4()
        super().save(*args, update_fields=update_fields and [*update_fields, "revision"], **kwargs)

    def audited_app_id(self) -> int:
        return self.pk

    def public_part(self, field: str, value: dict[str, Any]) -> dict[str, Any]:
        return {name: value.get(name) for name in ("sdk_app_id", "expire_seconds")}

    def bump_revision(self) -> None:
        """Make every process read this app's configuration again."""
        self.revision = uuid4()
        App.objects.filter(pk=self.pk).update(revision=self.revision)

    def keyed_hash(self, data: bytes) -> bytes:
        return hmac_sha256(self.hash_key.encode(), data)

    def check_section(self, code: str) -> None:
        """Raise unless Notify stores messages for this section."""
        own = [section["code"] for section in self.sections if section["source"] == OWN_SOURCE]
        if code not in own:
            raise InvalidSection(
                f"Notify keeps no section {code!r} for this app. It keeps: {', '.join(own)}.",
                {"section": code},
            )


class AppSetting(Audited):
    """A piece of an app's configuration: audited, and safe to cache with `per_revision`.

    After a bulk change, which skips `save` and `delete`, call `app.bump_revision()`.
    """

    app = models.ForeignKey(App, models.CASCADE, verbose_name=_("app"), related_name="+")

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        with transaction.atomic(savepoint=False):
            self.app.bump_revision()
            super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with transaction.atomic(savepoint=False):
            self.app.bump_revision()
            return super().delete(*args, **kwargs)


class ApiKey(Audited):
    app = models.ForeignKey(App, models.CASCADE, verbose_name=_("app"), related_name="keys")
    name = models.CharField(_("name"), max_length=255, blank=True)
    prefix = models.CharField(_("starts with"), max_length=16, editable=False)
    # Keys are 256 random bits, so a plain SHA-256 is as safe as a slow hash.
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = ArrayField(models.CharField(choices=Scope), verbose_name=_("scopes"))
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)

    unaudited_fields = Audited.unaudited_fields | {"digest"}

    class Meta:
        verbose_name = _("API key")
        verbose_name_plural = _("API keys")

    def __str__(self) -> str:
        return self.name or self.prefix


class Membership(Audited):
    """An operator's role in one app. A superuser needs none."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, verbose_name=_("user"), related_name="memberships"
    )
    app = models.ForeignKey(App, models.CASCADE, verbose_name=_("app"), related_name="memberships")
    role = models.CharField(_("role"), choices=Role, default=Role.VIEWER)

    class Meta:
        verbose_name = _("role")
        verbose_name_plural = _("roles")
        constraints = [models.UniqueConstraint(fields=["user", "app"], name="one_role_per_app")]

    def __str__(self) -> str:
        return f"{self.user} in {self.app}"
