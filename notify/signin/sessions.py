"""Begins sessions, and checks on every request that one still meets the rules.

Django's `login` is called only when every step is passed. Until then the user is *pending*, and
anonymous to all other code. A session records how it began, so a rule that is made later, such
as a required code, ends the sessions that would not pass it.
"""

import time
from collections.abc import Mapping
from datetime import timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.models import AnonymousUser, User
from django.db.models import BooleanField, ExpressionWrapper, Q
from django.db.models.functions import Now
from django.http import HttpRequest
from django.utils.translation import gettext as _

from core.audit import acting_as
from notify.signin import identities
from notify.signin.access import record
from notify.signin.models import SessionGeneration

PROOF, PENDING = "signin_proof", "signin_pending"
PENDING_FOR = timedelta(minutes=15)
COMMAND_LINE_SESSION = timedelta(hours=1)


class Method(StrEnum):
    PASSWORD = "password"
    PROVIDER = "provider"
    COMMAND_LINE = "command line"


# What a session that records nothing is taken to have shown.
ONLY_A_PASSWORD = {"method": Method.PASSWORD, "has_code": False, "generation": 0}


class Pending(NamedTuple):
    user: User
    method: Method
    next_url: str


def is_code_required(method: str) -> bool:
    is_exempt = method == Method.PROVIDER and settings.NOTIFY.oidc_has_second_factor
    return bool(settings.NOTIFY.require_totp and not is_exempt)


def method_of(request: HttpRequest) -> Method:
    return Method(request.session.get(PROOF, ONLY_A_PASSWORD)["method"])


def hold(request: HttpRequest, pending: Pending) -> None:
    """Remember a user who has passed the first step, and still owes a code."""
    request.session.flush()
    request.session.set_expiry(PENDING_FOR)
    request.session[PENDING] = {
        **_proof(pending.user, pending.method, has_code=False),
        "ends_at": time.time() + PENDING_FOR.total_seconds(),
        "user": pending.user.pk,
        "hash": pending.user.get_session_auth_hash(),
        "next": pending.next_url,
    }


def pending_of(request: HttpRequest) -> Pending | None:
    if not (held := request.session.get(PENDING)):
        return None
    user = User.objects.filter(pk=held["user"], is_active=True).first()
    if user is None or user.get_session_auth_hash() != held["hash"]:
        return None
    if not _meets_the_rules(user, held | {"has_code": True}):
        return None
    return Pending(user, Method(held["method"]), held["next"])


def begin(request: HttpRequest, user: User, method: Method, *, has_code: bool = False) -> None:
    request.session.flush()
    auth.login(request, user)
    request.session[PROOF] = _proof(user, method, has_code=has_code)
    if method == Method.COMMAND_LINE:
        request.session[PROOF]["ends_at"] = time.time() + COMMAND_LINE_SESSION.total_seconds()
    with acting_as(f"user:{user.get_username()}"):
        record("sign_in", user, method=method, with_code=has_code)


def keep(request: HttpRequest, user: User, *, has_code: bool) -> None:
    """Let this session outlive the end of the user's others."""
    before = request.session.get(PROOF, {})
    request.session.cycle_key()
    request.session[PROOF] = before | _proof(user, method_of(request), has_code=has_code)


def current_user(request: HttpRequest) -> User | AnonymousUser:
    """In place of Django's `get_user`, so no page, nor Flower, sees a user who fails the rules."""
    user = auth.get_user(request)
    if not isinstance(user, User):
        return AnonymousUser()
    if _meets_the_rules(user, request.session.get(PROOF, ONLY_A_PASSWORD)):
        return user
    request.session.flush()
    messages.info(request, _("Your session has ended. Log in again."), fail_silently=True)
    return AnonymousUser()


def _proof(user: User, method: Method, *, has_code: bool) -> dict[str, Any]:
    numbers = SessionGeneration.objects.filter(user=user).values_list("number", flat=True)
    return {"method": method, "has_code": has_code, "generation": numbers.first() or 0}


def _meets_the_rules(user: User, proof: Mapping[str, Any]) -> bool:
    is_fresh = Q(
        identity__checked_at__gt=Now() - identities.CHECK_EVERY,
        identity__confirmed_at__gt=Now() - identities.TRUSTED_FOR,
    )
    row = User.objects.filter(pk=user.pk).values_list(
        "session_generation__number",
        "authenticator",
        "identity__issuer",
        ExpressionWrapper(is_fresh, BooleanField()),
    )
    if (found := row.first()) is None:
        return False
    generation, authenticator, issuer, is_confirmed = found
    method = proof["method"]
    if proof["generation"] != (generation or 0) or proof.get("ends_at", float("inf")) < time.time():
        return False
    if method == Method.COMMAND_LINE:
        return True
    if (authenticator or is_code_required(method)) and not proof["has_code"]:
        return False
    if method == Method.PASSWORD:
        return settings.NOTIFY.allows_passwords and issuer is None
    if issuer != settings.NOTIFY.oidc_issuer:
        return False
    return bool(is_confirmed) or identities.is_still_admitted(user)
