"""Recipient tokens: HS256 JWTs that an app can also sign by itself."""

import json
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import jwt
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from jwt.utils import base64url_decode

from core.auth.keys import Caller, queries
from core.errors import Unauthenticated
from core.models import App
from core.redis.rate_limits import count_recipient_request
from core.revision import app_at
from core.schemas import MAX_ID_LENGTH

# How long the calls of a page view may go on accepting a secret that another process replaced.
MAX_LAG_SECONDS = 1.0
MAX_CACHED_TOKENS = 2048
_LONGEST_CACHED_TOKEN = 1024

_recent_apps: dict[str, tuple[float, App]] = {}


def mint_token(
    app: App, recipient: str, ttl_seconds: int = 3600, tenant: str | None = None
) -> tuple[str, datetime]:
    expires_at = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=ttl_seconds)
    claims = {"app": app.code, "sub": recipient, "exp": expires_at}
    if tenant is not None:
        claims["tenant"] = tenant
    return jwt.encode(claims, app.token_secret, "HS256"), expires_at


def app_id_for_token(token: str) -> int:
    """Whose token it is. This counts against no rate limit."""
    return _verify(token)[0].pk


def _verify(token: str, *, may_lag: bool = False) -> tuple[App, dict[str, Any]]:
    try:
        code = _app_code_in(token)
        read_at, app = _recent_apps.get(code, (0.0, None))
        if may_lag and app and time.monotonic() - read_at < MAX_LAG_SECONDS:
            # Only a pass is trusted: the token may be signed with a secret that is newer.
            with suppress(jwt.InvalidTokenError):
                return app, _verified_claims(token, app)
        read_at, app = time.monotonic(), _app_named(code)
        if may_lag:
            _recent_apps[code] = read_at, app
        return app, _verified_claims(token, app)
    except jwt.ExpiredSignatureError:
        raise Unauthenticated("This recipient token has expired.") from None
    except jwt.MissingRequiredClaimError as error:
        raise Unauthenticated(f"This recipient token has no {error.claim} claim.") from None
    except (jwt.InvalidTokenError, TypeError, OverflowError):
        raise Unauthenticated("This is not a valid API key or recipient token.") from None


def caller_for_token(token: str, *, may_lag: bool = False) -> Caller:
    """With `may_lag` the app may be `MAX_LAG_SECONDS` old, and is shared: treat it as read-only."""
    app, claims = _verify(token, may_lag=may_lag)
    recipient = _id_in(claims, "sub", "recipient")
    # Null and "" are refused too: taken for no tenant, a signer's slip would open all of them.
    tenant = _id_in(claims, "tenant", "tenant") if "tenant" in claims else ""
    count_recipient_request(app.pk, recipient)
    expires_at = float(claims["exp"])
    return Caller(app, "recipient", recipient=recipient, expires_at=expires_at, tenant=tenant)


def _id_in(claims: dict[str, Any], name: str, kind: str) -> str:
    if type(claims[name]) not in (str, int) or not is_recipient_id(str(claims[name])):
        raise Unauthenticated(f"This token's {name} claim is not a {kind} id.")
    return str(claims[name])


def _verified_claims(token: str, app: App) -> dict[str, Any]:
    try:
        return _claims(token, app.token_secret)
    except jwt.InvalidSignatureError:
        ends_at = app.old_token_secret_expires_at
        if app.old_token_secret and ends_at and ends_at > datetime.now(UTC):
            return _claims(token, app.old_token_secret)
        raise


def _claims(token: str, secret: str) -> dict[str, Any]:
    if len(token) > _LONGEST_CACHED_TOKEN:
        return _decode(token, secret)
    claims = _decode_once(token, secret)
    # Expiry is the one check that a token can pass and later fail.
    return claims if int(claims["exp"]) > time.time() else _decode(token, secret)


def _decode(token: str, secret: str) -> dict[str, Any]:
    return jwt.decode(
        token,
        secret,
        ["HS256"],
        # An app whose ids are numbers signs them as numbers.
        options={"require": ["exp", "sub"], "verify_sub": False, "verify_iat": False},
    )


_decode_once = lru_cache(MAX_CACHED_TOKENS)(_decode)


def is_recipient_id(text: str) -> bool:
    has_surrogate = any("\ud800" <= character <= "\udfff" for character in text)
    return 0 < len(text) <= MAX_ID_LENGTH and "\x00" not in text and not has_surrogate


def _app_code_in(token: str) -> str:
    """Read before the signature is checked, since it says whose secret checks that."""
    try:
        code = json.loads(base64url_decode(token.split(".")[1]))["app"]
    except (ValueError, LookupError, RecursionError):
        raise jwt.InvalidTokenError from None
    if isinstance(code, str) and code.isascii() and code.isprintable():
        return code
    raise jwt.InvalidTokenError


def _app_named(code: str) -> App:
    for app_id, revision in queries.rows("find_token_app", code=code):
        return app_at(app_id, revision)
    raise jwt.InvalidTokenError


@receiver([post_save, post_delete], sender=App)
def _forget_apps(**_: Any) -> None:
    """The process that changes an app does not lag."""
    _recent_apps.clear()
    transaction.on_commit(_recent_apps.clear)
