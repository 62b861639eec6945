"""Keys that could send a moment ago, so that a group of sends looks its key up once for all.

Such a key only lets a request be read. Nothing is done for it until `KeyCheck` has passed, so
revoking a key or changing an app still takes effect at once.
"""

import time
from copy import copy
from dataclasses import dataclass, replace

from core.auth.keys import Caller, digest_of, find_caller
from core.models import App
from core.redis.rate_limits import count_key_request
from core.vocabulary import Scope

MAX_AGE_SECONDS = 1.0
MAX_RECENT_KEYS = 1024

_recent: dict[str, tuple[float, Caller]] = {}


@dataclass(frozen=True, slots=True)
class KeyCheck:
    """The lookup that a request still owes. Those of one key are equal."""

    digest: str

    def current_app(self) -> App:
        """Raises unless the key may still send."""
        caller = _look_up(self.digest)
        caller.require(Scope.SEND)
        return caller.app


def sender_for_key(secret: str) -> tuple[Caller, KeyCheck | None]:
    """As `caller_for_key`. If a check comes with the caller, it must pass before the send."""
    digest, check = digest_of(secret), None
    read_at, caller = _recent.get(digest, (0.0, None))
    if caller and time.monotonic() - read_at < MAX_AGE_SECONDS:
        caller, check = _with_own_app(caller), KeyCheck(digest)
    else:
        caller = _look_up(digest)
    count_key_request(caller.key_id or 0)
    return caller, check


def _look_up(digest: str) -> Caller:
    read_at, may_send = time.monotonic(), False
    try:
        caller = find_caller(digest)
        may_send = Scope.SEND in caller.scopes
    finally:
        if not may_send:
            _recent.pop(digest, None)
    if may_send:
        if len(_recent) >= MAX_RECENT_KEYS:
            _recent.clear()
        _recent[digest] = read_at, _with_own_app(caller)
    return caller


def _with_own_app(caller: Caller) -> Caller:
    """A send that makes a type gives its app a new revision."""
    return replace(caller, app=copy(caller.app))
