"""Makes a repeated request harmless. Keys are written first, in the request's own transaction."""

from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

import orjson
from django.db import transaction

from core import metrics
from core.errors import RequestConflict
from core.models import App, IdempotencyKey
from core.sql import Queries, as_json

REQUEST_KEY_LIFETIME = timedelta(days=7)

queries = Queries(__file__)


def fingerprint(app: App, *parts: Any) -> UUID:
    """A hash of JSON values that ignores the order of keys, and means nothing to another app."""
    return UUID(bytes=app.keyed_hash(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS))[:16])


def take_keys(
    meanings: Mapping[UUID, UUID], keep: timedelta | None = None
) -> dict[UUID, IdempotencyKey]:
    """Take the keys that are free, for `keep` or for good. Returns those taken before."""
    if not meanings:
        return {}
    rows = [{"key": key, "meaning": meaning} for key, meaning in meanings.items()]
    fresh = queries.column("take_idempotency_keys", rows=as_json(rows), keep=keep)
    return IdempotencyKey.objects.in_bulk(meanings.keys() - set(fresh))


def store_results(results: Mapping[UUID, Any]) -> None:
    if results:
        rows = [{"key": key, "result": result} for key, result in results.items()]
        queries.execute("store_idempotency_results", rows=as_json(rows))


def release_keys(keys: Collection[UUID]) -> None:
    """Give back keys that this transaction took for work that it then refused."""
    if keys:
        IdempotencyKey.objects.filter(key__in=keys).delete()


def once(
    app: App,
    kind: str,
    key: str | None,
    meaning: Callable[[], Any],
    work: Callable[[], Any],
    keep: timedelta | None = REQUEST_KEY_LIFETIME,
) -> tuple[Any, bool]:
    """Run `work` once per key. Returns its JSON result, and whether this call was a repeat."""
    if key is None:
        return work(), False
    hashed_key, hashed_meaning = fingerprint(app, kind, key), fingerprint(app, meaning())
    with transaction.atomic():
        if earlier := take_keys({hashed_key: hashed_meaning}, keep).get(hashed_key):
            if earlier.meaning != hashed_meaning:
                raise RequestConflict(f"This {kind} was already used for a different request.")
            metrics.duplicates.add(app.code, "request")
            return earlier.result, True
        result = work()
        store_results({hashed_key: result})
        return result, False
