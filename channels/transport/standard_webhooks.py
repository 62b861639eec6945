"""Signs and verifies requests as https://www.standardwebhooks.com describes."""

import binascii
import hmac
import secrets
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, SecretStr

from channels.config import Token
from channels.inbound import HookRequest, Unverified
from core.encryption import hmac_sha256

SECRET_PREFIX = "whsec_"
TOLERANCE_SECONDS = 300
MIN_KEY_BYTES = 16
MAX_KEY_BYTES = 64


def new_signing_secret() -> str:
    return SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()


@lru_cache(maxsize=256)
def _key(secret: str) -> bytes:
    """Decodes as the official libraries do. A secret that is not base64 is used as it is."""
    encoded = secret.removeprefix(SECRET_PREFIX)
    try:
        return b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        if secret.startswith(SECRET_PREFIX):
            raise ValueError(f"Must be base64 after {SECRET_PREFIX}.") from None
        return secret.encode()


def _check_secret(secret: SecretStr) -> SecretStr:
    if not _key(secret.get_secret_value()):
        raise ValueError("Must not be empty.")
    return secret


def _check_standard_form(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value()
    if not (text.startswith(SECRET_PREFIX) and MIN_KEY_BYTES <= len(_key(text)) <= MAX_KEY_BYTES):
        raise ValueError(
            f"Must be {SECRET_PREFIX} and the base64 of {MIN_KEY_BYTES} to {MAX_KEY_BYTES} bytes."
        )
    return secret


SigningSecret = Annotated[Token, AfterValidator(_check_secret)]
# For one that is handed to a customer, whose library may be any.
StandardSecret = Annotated[Token, AfterValidator(_check_standard_form)]


def signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    signed = f"{message_id}.{timestamp}.".encode(errors="replace") + body
    return "v1," + b64encode(hmac_sha256(_key(secret), signed)).decode()


def signed_headers(
    secret: str | None, message_id: str, body: bytes, others: Sequence[str] = ()
) -> dict[str, str]:
    """The headers of a JSON webhook, with a signature for each secret. It may have none."""
    timestamp = str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
    }
    if signed := [
        signature(each, message_id, timestamp, body) for each in (*others, secret) if each
    ]:
        headers["webhook-signature"] = " ".join(signed)
    return headers


def verify(secret: str | None, request: HookRequest, others: Sequence[str] = ()) -> None:
    if not secret:
        raise Unverified("The account has no secret to check callbacks with.")
    timestamp = request.headers.get("webhook-timestamp", "")
    try:
        fresh = abs(time.time() - int(timestamp)) <= TOLERANCE_SECONDS
    except (ValueError, OverflowError):
        fresh = False
    if not fresh:
        raise Unverified("The timestamp is missing, or too far from now.")
    call = request.headers.get("webhook-id", "")
    expected = [
        signature(each, call, timestamp, request.body).encode() for each in (secret, *others)
    ]
    given = request.headers.get("webhook-signature", "").encode(errors="replace").split()
    if not any(hmac.compare_digest(ours, theirs) for ours in expected for theirs in given):
        raise Unverified("The signature does not match.")
