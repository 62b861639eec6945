"""The enumerations that models, providers and the API share."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class OnUnknown(models.TextChoices):
    RESEND = "resend", _("Resend, and risk a double")
    HOLD = "hold", _("Hold, and risk a gap")


class SuppressionReason(models.TextChoices):
    BOUNCE = "bounce", _("Hard bounce")
    SOFT_BOUNCE = "soft_bounce", _("Resting after soft bounces")
    COMPLAINT = "complaint", _("Spam complaint")
    UNSUBSCRIBE = "unsubscribe", _("Unsubscribed")
    STOP = "stop", _("Replied STOP")
    DEAD_TOKEN = "dead_token", _("Dead device token")
    MANUAL = "manual", _("Blocked on request")


class SuppressionSource(models.TextChoices):
    SEND = "send", _("The provider's answer to a send")
    HOOK = "hook", _("A later report from the provider")
    RETURNED_MAIL = "returned_mail", _("A mail that came back")
    LINK = "link", _("An unsubscribe link")
    IMPORT = "import", _("An import")
    API = "api", _("The API")
    ADMIN = "admin", _("The admin")
