"""Keeps the provider's users and their roles in step with it. Only issuer and subject link them."""

import re
import time
from collections.abc import Iterable, Mapping
from datetime import timedelta
from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.db.models.functions import Now

from core.audit import acting_as
from core.db.sql import database_now
from core.encryption import UnreadableSecret
from core.models import App, Membership
from core.vocabulary import Role
from notify.signin import oidc
from notify.signin.access import end_sessions, record
from notify.signin.models import Identity

ACTOR = "sign-in provider"
CHECK_EVERY = timedelta(minutes=5)
TRUSTED_FOR = timedelta(hours=1)  # While the provider does not confirm the groups.
CHECK_LEASE = timedelta(seconds=30)
POLL_SECONDS = 0.1
MAX_NAME_LENGTH = 140  # Django's 150, less room for a number.


def admit(answer: oidc.Answer) -> User | None:
    """The user whom the provider has just vouched for, if they may come in."""
    key = {"issuer": settings.NOTIFY.oidc_issuer, "subject": str(answer.claims["sub"])}
    grants = _grants(answer.groups or ())
    with acting_as(ACTOR):
        if not Identity.objects.filter(**key).exists() and any(grants):
            _create(key, answer.claims)
        user = User.objects.filter(identity__in=Identity.objects.filter(**key)).first()
        return user if user and _follow(user, answer) and user.is_active else None


def is_still_admitted(user: User) -> bool:
    """Ask the provider, if that is due. One request asks, since a refresh token works once."""
    identity = Identity.objects.filter(user=user)
    due = identity.filter(checked_at__lte=Now() - CHECK_EVERY)
    free = Q(checking_until=None) | Q(checking_until__lte=Now())
    while due.exists():
        if not due.filter(free).update(checking_until=Now() + CHECK_LEASE):
            time.sleep(POLL_SECONDS)
            continue
        with acting_as(ACTOR):
            _check(user)
        identity.update(checked_at=Now(), checking_until=None)
    user.refresh_from_db()
    return identity.filter(tokens__isnull=False, confirmed_at__gt=Now() - TRUSTED_FOR).exists()


def _check(user: User) -> None:
    identity = Identity.objects.filter(user=user)
    try:
        if stored := identity.values_list("tokens", flat=True).first():
            tokens, claims = oidc.refresh(stored)
            identity.update(tokens=tokens)  # The old ones are spent, even if the next call fails.
            _follow(user, oidc.ask_again(tokens, claims))
    except oidc.Unreachable:
        pass
    except (oidc.Refused, UnreadableSecret):
        _shut_out(user, "The provider no longer confirms this user.")


@transaction.atomic
def _follow(user: User, answer: oidc.Answer) -> bool:
    """Give the user what the answer says, and nothing else. Returns whether that is any role."""
    if answer.groups is None:
        return True
    user = User.objects.select_for_update(no_key=True).get(pk=user.pk)
    user.is_superuser, roles = _grants(answer.groups)
    for field, claim, length in (
        ("email", "email", 254),
        ("first_name", "given_name", 150),
        ("last_name", "family_name", 150),
    ):
        if isinstance(value := answer.claims.get(claim), str):
            setattr(user, field, value.replace("\0", "")[:length])
    user.save()
    for lost in Membership.objects.filter(user=user).exclude(app__in=roles):
        lost.delete()
    held = dict(Membership.objects.filter(user=user).values_list("app", "role"))
    for app_id, role in roles.items() - held.items():
        Membership.objects.update_or_create(user=user, app_id=app_id, defaults={"role": role})
    if not (user.is_superuser or roles):
        _shut_out(user, "No group gives this user a role.")
        return False
    Identity.objects.filter(user=user).update(
        tokens=answer.tokens, confirmed_at=Now(), checked_at=Now()
    )
    return True


@transaction.atomic
def _shut_out(user: User, reason: str) -> None:
    Identity.objects.filter(user=user).update(tokens=None)
    end_sessions(user)
    record("sessions_end", user, reason=reason)


def _grants(groups: Iterable[str]) -> tuple[bool, dict[int, str]]:
    """Whether the groups make an operator, and the highest role that they give in each app."""
    granted = {each for group in groups for each in settings.NOTIFY.oidc_roles.get(group, ())}
    roles = {
        app_id: role
        for app_id, code in App.objects.values_list("pk", "code")
        for role in Role.values  # From low to high, so the highest is kept.
        if granted & {f"{code}:{role}", f"*:{role}"}
    }
    return "operator" in granted, roles


def _create(key: Mapping[str, str], claims: Mapping[str, Any]) -> None:
    wanted = claims.get("preferred_username") or claims.get("email") or claims["sub"]
    name = re.sub(r"[^\w.@+-]", "-", User.normalize_username(str(wanted)))[:MAX_NAME_LENGTH]
    for number in count(1):
        username = name if number == 1 else f"{name}-{number}"
        if User.objects.filter(username__iexact=username).exists():
            continue
        try:
            with transaction.atomic():
                password, now = make_password(None), database_now()
                user = User.objects.create(username=username, password=password, is_staff=True)
                Identity.objects.create(user=user, **key, confirmed_at=now, checked_at=now)
                record("link", user, **key)
            return
        except IntegrityError:  # Another sign-in took the name, or made this very user.
            if Identity.objects.filter(**key).exists():
                return
