"""The fixed words of the public contract."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class Channel(TextChoices):
    IN_APP = "in_app", _("In-app")
    EMAIL = "email", _("Email")
    SMS = "sms", _("SMS")
    WECHAT = "wechat", _("WeChat")
    PUSH = "push", _("Push")
    CHAT = "chat", _("Chat")
    WEBHOOK = "webhook", _("Webhook")


OUTSIDE_CHANNELS = tuple(channel for channel in Channel if channel != Channel.IN_APP)


class Priority(TextChoices):
    LOW = "low", _("Low")
    NORMAL = "normal", _("Normal")
    HIGH = "high", _("High")
    URGENT = "urgent", _("Urgent")


class Durability(TextChoices):
    REQUIRED = "required", _("Required")
    BEST_EFFORT = "best_effort", _("Best effort")
    NONE = "none", _("None")


class Delivery(TextChoices):
    LIVE = "live", _("Live")
    CAPTURE = "capture", _("Capture")


class Scope(TextChoices):
    SEND = "send", _("Send")
    READ = "read", _("Read")
    MANAGE = "manage", _("Manage")


class Role(TextChoices):
    """What an operator may do in one app. Each includes those before it."""

    VIEWER = "viewer", _("Viewer")
    EDITOR = "editor", _("Editor")
    MANAGER = "manager", _("Manager")
