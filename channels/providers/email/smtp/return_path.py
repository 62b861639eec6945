"""The envelope sender that ties a bounce to its mail: `bounces+<signed id>@example.com`.

The id holds the entry's key, whom the envelope named, and an HMAC of both. It is in base 32,
because servers may change an address's case. The HMAC's key is the account's hook token, so ids
outlive a change of the secret key or of the public URL.
"""

import hmac
import re
from base64 import b32decode, b32encode
from enum import IntEnum
from typing import NamedTuple, Self
from uuid import UUID

from channels.providers.email.mail import Mail
from core.encryption import hmac_sha256

SIGNATURE_BYTES = 8
ID_LENGTH = 40  # 16 bytes of key, one for `SentTo`, and the signature.
MAX_LOCAL_PART = 64 - ID_LENGTH - 1  # RFC 5321 4.5.3.1.1 allows 64.
MAX_DOMAIN = 254 - 64 - 1

_ADDRESS = re.compile(r"([\w+=-]+(?:\.[\w+=-]+)*)@([A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*)", re.ASCII)
_ID = re.compile(rf"\+([a-z2-7]{{{ID_LENGTH}}})@", re.ASCII | re.IGNORECASE)


class SentTo(IntEnum):
    ADDRESSEE = 0
    COPIES = 1
    BOTH = 2


class SignedId(NamedTuple):
    key: UUID
    sent_to: int
    signature: bytes

    @classmethod
    def within(cls, address: str) -> Self | None:
        if not (match := _ID.search(address)):
            return None
        raw = b32decode(match[1], casefold=True)
        return cls(UUID(bytes=raw[:16]), raw[16], raw[17:])

    def is_signed_for(self, hook_url: str) -> bool:
        expected = _signature(hook_url, self.key.bytes + bytes([self.sent_to]))
        return hmac.compare_digest(self.signature, expected)


def check_bounce_address(address: str) -> None:
    if not (match := _ADDRESS.fullmatch(address)) or len(match[2]) > MAX_DOMAIN:
        raise ValueError("Must be a bare email address in ASCII, such as bounces@example.com.")
    if len(match[1]) > MAX_LOCAL_PART:
        raise ValueError(
            f"The part before the @ may have at most {MAX_LOCAL_PART} characters, "
            "to leave room for each mail's id."
        )


def return_path(bounce_address: str, hook_url: str, mail: Mail) -> str:
    try:
        key = bytes.fromhex(mail.key.replace("-", "")[:32])  # A copy's key goes on with a number.
    except ValueError:
        key = b""
    if len(key) != 16:  # No entry's key, so there is nothing to tie a bounce to.
        return bounce_address
    if mail.is_copy:
        sent_to = SentTo.COPIES
    else:
        sent_to = SentTo.BOTH if len(mail.recipients) > 1 else SentTo.ADDRESSEE
    signed = key + bytes([sent_to])
    tag = b32encode(signed + _signature(hook_url, signed)).decode().lower()
    return bounce_address.replace("@", f"+{tag}@")


def _signature(hook_url: str, signed: bytes) -> bytes:
    token = hook_url.rpartition("/")[2].encode()
    return hmac_sha256(token, b"return path:" + signed)[:SIGNATURE_BYTES]
