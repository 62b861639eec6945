from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from core.models import AppSetting
from core.vocabulary import Channel


class Status(models.TextChoices):
    DRAFT = "draft", _("Draft")
    ACTIVE = "active", _("Active")
    ARCHIVED = "archived", _("Archived")


class Including(models.Model):
    """A source that may include partials."""

    # Those of its partials too. When one changes, the source is compiled again.
    partials = ArrayField(models.CharField(), default=list, db_default=[], editable=False)

    class Meta:
        abstract = True


class SharedSource(Including, AppSetting):
    """A source that templates share. Only its newest version is kept."""

    code = models.CharField(_("code"), max_length=100)
    name = models.CharField(_("name"), max_length=255, blank=True)
    blocks = models.JSONField(_("blocks"), default=list, db_default=[], blank=True)
    # Empty where it would equal what was written.
    compiled = models.TextField(default="", db_default="", editable=False)
    version = models.PositiveIntegerField(_("version"), default=1, db_default=1, editable=False)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    unaudited_fields = AppSetting.unaudited_fields | {"compiled", "partials"}

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.code


class Partial(SharedSource):
    """A piece of source that the app's templates, layouts and other partials include."""

    source = models.TextField(_("text"), blank=True)

    class Meta:
        verbose_name = _("partial")
        verbose_name_plural = _("partials")
        constraints = [models.UniqueConstraint(fields=["app", "code"], name="partial_code_per_app")]


class Layout(SharedSource):
    """What stands around the email of each template that names it: `html`, `mjml` or `blocks`."""

    html = models.TextField(_("HTML"), blank=True)
    mjml = models.TextField("MJML", blank=True, default="", db_default="")

    class Meta:
        verbose_name = _("layout")
        verbose_name_plural = _("layouts")
        constraints = [models.UniqueConstraint(fields=["app", "code"], name="layout_code_per_app")]

    @property
    def source(self) -> str:
        """What is rendered."""
        return self.compiled or self.html


class Definition(models.Model):
    """The fields that a version freezes. Text that is not set is ""."""

    FIELDS = ("type", "section", "channels", "layout", "variables", "default_locale", "locales")

    type = models.CharField(_("type"), max_length=100, blank=True)
    section = models.CharField(_("section"), max_length=100, blank=True)
    channels = ArrayField(
        models.CharField(choices=Channel), verbose_name=_("channels"), null=True, blank=True
    )
    # A code rather than a key: an old version may outlive its layout.
    layout = models.CharField(_("layout"), max_length=100, blank=True)
    variables = ArrayField(
        models.CharField(), verbose_name=_("variables"), default=list, blank=True
    )
    default_locale = models.CharField(_("default locale"), max_length=35, blank=True)
    locales = models.JSONField(_("content"), default=dict)
    version = models.PositiveIntegerField(_("version"), default=0, editable=False)

    class Meta:
        abstract = True

    def definition(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.FIELDS}


class Template(Definition, AppSetting):
    """Holds its newest version. Sends read the `TemplateVersion` that `active_version` names."""

    code = models.CharField(_("code"), max_length=100)
    status = models.CharField(_("status"), choices=Status, default=Status.DRAFT, editable=False)
    active_version = models.PositiveIntegerField(_("version in use"), null=True, editable=False)
    sample_data = models.JSONField(_("sample data"), default=dict, blank=True)
    created_at = models.DateTimeField(_("created"), db_default=Now(), editable=False)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    # The audit log names the version, which holds the text.
    unaudited_fields = AppSetting.unaudited_fields | {"locales", "sample_data"}

    class Meta:
        verbose_name = _("template")
        verbose_name_plural = _("templates")
        constraints = [
            models.UniqueConstraint(fields=["app", "code"], name="template_code_per_app"),
            models.CheckConstraint(
                condition=Q(status=Status.ACTIVE, active_version__isnull=False)
                | (~Q(status=Status.ACTIVE) & Q(active_version__isnull=True)),
                name="only_an_active_template_has_a_version_in_use",
            ),
        ]

    def __str__(self) -> str:
        return self.code


class TemplateVersion(Definition, Including):
    """Its definition never changes. What that compiles to follows the partials."""

    template = models.ForeignKey(
        Template,
        models.CASCADE,
        verbose_name=_("template"),
        related_name="versions",
        db_index=False,
    )
    compiled = models.JSONField(null=True, editable=False)  # Null where it would equal `locales`.
    created_by = models.TextField(_("created by"))
    created_at = models.DateTimeField(_("created"), db_default=Now())

    class Meta:
        verbose_name = _("template version")
        verbose_name_plural = _("template versions")
        constraints = [
            models.UniqueConstraint(fields=["template", "version"], name="version_per_template")
        ]

    def __str__(self) -> str:
        return f"{self.template} v{self.version}"
