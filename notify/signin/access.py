"""What all ways in share: who may use a password, ending a user's sessions, and the audit log."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import F

from core.models import AuditRecord
from notify.signin.models import Identity, Link, SessionGeneration


def comes_from_provider(user: User) -> bool:
    return Identity.objects.filter(user=user).exists()


def may_use_password(user: User) -> bool:
    """Never a provider's user, who would keep the password after the provider dropped them."""
    is_allowed = settings.NOTIFY.allows_passwords and user.is_active and user.is_staff
    return is_allowed and not comes_from_provider(user)


def end_sessions(user: User) -> None:
    SessionGeneration.objects.get_or_create(user=user)
    SessionGeneration.objects.filter(user=user).update(number=F("number") + 1)


def revoke_access(user: User) -> None:
    """End the user's sessions, and void the links that would begin another."""
    end_sessions(user)
    Link.objects.filter(user=user).delete()


def revoke_if_inactive(instance: User, **_signal: Any) -> None:
    """Django only suspends such a user's sessions, which would return with the user."""
    if not instance.is_active:
        revoke_access(instance)


def record(action: str, user: User, **details: Any) -> None:
    AuditRecord.write(None, f"user.{action}", user.get_username(), after=details or None)
