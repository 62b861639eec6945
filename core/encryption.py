"""Keyed hashes, and secrets at rest: the newest `NOTIFY_SECRET_KEY` seals, and any one opens."""

import hmac
import json
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django import forms
from django.conf import settings
from django.db import models, transaction
from django.utils.crypto import salted_hmac

from core.errors import NotifyError

RESEAL_BATCH = 200


class UnreadableSecret(NotifyError):
    default_message = (
        "A stored secret was sealed with another key. Add that key to NOTIFY_OLD_SECRET_KEYS."
    )


@cache
def _cipher(*keys: str) -> MultiFernet:
    derived = (salted_hmac("notify.at-rest", "", key, algorithm="sha256").digest() for key in keys)
    return MultiFernet([Fernet(urlsafe_b64encode(key)) for key in derived])


def hmac_sha256(key: bytes, data: bytes) -> bytes:
    """Unlike `hmac.digest` it keeps the interpreter lock, which a busy process gets back slowly."""
    signer = _signer(key).copy()
    signer.update(data)
    return signer.digest()


@lru_cache(maxsize=1024)
def _signer(key: bytes) -> hmac.HMAC:
    return hmac.new(key, digestmod="sha256")


def seal(value: Any) -> str:
    return _cipher(settings.SECRET_KEY).encrypt(json.dumps(value).encode()).decode()


def unseal(token: str) -> Any:
    cipher = _cipher(settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    try:
        return json.loads(cipher.decrypt(token))
    except InvalidToken:
        raise UnreadableSecret from None


class EncryptedField(models.Field):
    """Any JSON value, stored sealed. The audit log leaves such fields out."""

    empty_strings_allowed = False

    def db_type(self, connection: Any) -> str:
        return "text"

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else unseal(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else seal(value)

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        return super().formfield(**{"form_class": forms.JSONField, **kwargs})


def reseal(kinds: Iterable[type[models.Model]]) -> int:
    """Seal every secret of these models with the newest key. Returns how many rows have one."""
    return sum(map(_reseal_rows, kinds))


def _reseal_rows(model: type[models.Model]) -> int:
    """In short transactions, since there may be millions of addresses."""
    names = [field.name for field in model._meta.fields if isinstance(field, EncryptedField)]
    if not names:
        return 0
    has_one = models.Q(*((f"{name}__isnull", False) for name in names), _connector=models.Q.OR)
    rest = sealed = model._base_manager.filter(has_one).order_by("pk")
    count = 0
    while True:
        with transaction.atomic():
            rows = list(
                rest.select_for_update(no_key=True).values_list("pk", *names)[:RESEAL_BATCH]
            )
            for pk, *values in rows:
                model._base_manager.filter(pk=pk).update(**dict(zip(names, values, strict=True)))
        if not rows:
            return count
        count += len(rows)
        rest = sealed.filter(pk__gt=rows[-1][0])
