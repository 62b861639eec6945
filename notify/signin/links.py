"""Links that work once: an invitation, a password reset, and the command line's way in."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.functions import Now

from notify.signin.access import may_use_password, record
from notify.signin.models import Link

Purpose = Link.Purpose
LIFETIMES = {
    Purpose.INVITATION: timedelta(days=7),
    Purpose.RESET: timedelta(hours=1),
    Purpose.SIGN_IN: timedelta(minutes=10),
}
# Spelt out, since `reverse` would load every view and admin page into a worker.
PATH = "/admin/signin/link/"


@transaction.atomic
def issue(user: User, purpose: Purpose) -> str:
    """The URL of a new link, which replaces the user's last one for this purpose."""
    token = secrets.token_urlsafe(32)
    Link.objects.filter(user=user, purpose=purpose).delete()
    Link.objects.create(
        user=user,
        purpose=purpose,
        digest=_digest(token),
        user_digest=_user_digest(user),
        expires_at=Now() + LIFETIMES[purpose],
    )
    record("link_issue", user, purpose=purpose)
    return f"{settings.NOTIFY.public_url}{PATH}{token}/"


def find(token: str) -> Link | None:
    alive = Link.objects.filter(expires_at__gt=Now(), user__is_active=True)
    link = alive.filter(digest=_digest(token)).select_related("user").first()
    if link is None or link.user_digest != _user_digest(link.user):
        return None
    return link if link.purpose == Purpose.SIGN_IN or may_use_password(link.user) else None


def use_up(link: Link) -> bool:
    """False if another request was first."""
    return bool(Link.objects.filter(pk=link.pk).delete()[0])


@transaction.atomic
def set_password(link: Link, password: str) -> bool:
    """Django ends the user's sessions with the old password."""
    if not use_up(link):
        return False
    link.user.set_password(password)
    link.user.save(update_fields=["password"])
    return True


def _user_digest(user: User) -> str:
    return _digest(f"{user.password}\n{user.email}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
