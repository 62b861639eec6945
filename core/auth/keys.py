"""API keys: made once, stored as hashes, and turned into a caller."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from core.db.sql import Queries
from core.errors import Invalid, PermissionDenied, Unauthenticated
from core.models import ApiKey, App
from core.models.app import new_secret
from core.redis.rate_limits import count_key_request
from core.revision import app_at
from core.vocabulary import Scope

KEY_PREFIX = "nk_"
MAX_KEYS_PER_APP = 100

queries = Queries(__file__)


@dataclass(frozen=True, slots=True)
class Caller:
    """Who is calling, known from the credential alone."""

    app: App
    name: str
    key_id: int | None = None  # None for a recipient token.
    scopes: Sequence[str] = ()
    recipient: str = ""  # The app's id for the person, on recipient routes.
    expires_at: float | None = None  # A token's end, in Unix time.
    tenant: str = ""  # On recipient routes: only this tenant's messages, and those with none.

    def require(self, scope: Scope) -> None:
        if self.key_id is not None and scope not in self.scopes:
            raise PermissionDenied(f"This API key lacks the {scope} scope.", {"scope": scope})


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_key(
    app: App,
    name: str = "",
    scopes: Sequence[str] = tuple(Scope.values),
    expires_at: datetime | None = None,
) -> tuple[ApiKey, str]:
    """A new key, and its secret, which cannot be read again."""
    if app.keys.count() >= MAX_KEYS_PER_APP:
        raise Invalid.field("app", f"An app has at most {MAX_KEYS_PER_APP} keys.")
    secret = KEY_PREFIX + new_secret()
    key = ApiKey.objects.create(
        app=app,
        name=name,
        prefix=secret[:10],
        digest=digest_of(secret),
        scopes=sorted(set(scopes)),
        expires_at=expires_at,
    )
    return key, secret


def app_id_for_key(secret: str) -> int | None:
    """Whose key it is. This counts against no rate limit."""
    rows = queries.rows("find_api_key", digest=digest_of(secret))
    return rows[0][3] if rows else None


def caller_for_key(secret: str, recipient: str = "") -> Caller:
    caller = find_caller(digest_of(secret), recipient)
    count_key_request(caller.key_id or 0)
    return caller


def find_caller(digest: str, recipient: str = "") -> Caller:
    """This counts against no rate limit."""
    rows = queries.rows("find_api_key", digest=digest)
    if not rows:
        raise Unauthenticated("This API key is unknown, revoked or expired.")
    key_id, name, scopes, app_id, revision = rows[0]
    return Caller(app_at(app_id, revision), f"key:{name}", key_id, scopes, recipient)
