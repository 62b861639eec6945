"""One-time codes (TOTP, RFC 6238) and recovery codes. The libraries load at first use."""

import hashlib
import re
import secrets
import unicodedata
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.crypto import constant_time_compare

from core.db.sql import database_now
from notify.signin.access import end_sessions, record
from notify.signin.models import Authenticator

STEP_SECONDS = 30
DRIFT_STEPS = 1
RECOVERY_CODES = 10
RECOVERY_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"  # No two look alike.
RECOVERY_LENGTH = 16  # 79 bits, so a hash without a key is safe and outlives any key rotation.


def new_secret() -> str:
    import pyotp

    return pyotp.random_base32()


def qr_code(user: User, secret: str) -> str:
    """A `data:` URL of the picture that an authenticator app scans."""
    import pyotp
    import segno

    name = f"{user.get_username()} ({urlsplit(settings.NOTIFY.public_url).hostname})"
    uri = pyotp.TOTP(secret).provisioning_uri(name.replace(":", " "), issuer_name="Notify")
    return segno.make(uri).svg_data_uri(scale=4, light="white")


def step_of(secret: str, code: str) -> int | None:
    """The time step, at or next to the present one, in which this code is right."""
    import pyotp

    now, codes = int(database_now().timestamp()) // STEP_SECONDS, pyotp.HOTP(secret)
    steps = range(now + DRIFT_STEPS, now - DRIFT_STEPS - 1, -1)
    return next((s for s in steps if constant_time_compare(codes.at(s), _bare(code))), None)


def has_authenticator(user: User) -> bool:
    return Authenticator.objects.filter(user=user).exists()


@transaction.atomic
def turn_on(user: User, secret: str, step: int) -> list[str] | None:
    """Returns the recovery codes, or None if the user has an authenticator already."""
    codes = _new_recovery_codes()
    fields = {"secret": secret, "last_step": step, "recovery_digests": list(map(_digest, codes))}
    if not Authenticator.objects.get_or_create(user=user, defaults=fields)[1]:
        return None
    end_sessions(user)
    record("totp_on", user)
    return codes


@transaction.atomic
def turn_off(user: User) -> bool:
    """Never opens the secret, so it works when the key that sealed it is lost."""
    if not Authenticator.objects.filter(user=user).only("pk").delete()[0]:
        return False
    end_sessions(user)
    record("totp_off", user)
    return True


@transaction.atomic
def renew_recovery_codes(user: User) -> list[str]:
    codes = _new_recovery_codes()
    Authenticator.objects.filter(user=user).update(recovery_digests=list(map(_digest, codes)))
    record("recovery_codes_renew", user)
    return codes


def recovery_codes_left(user: User) -> int:
    held = Authenticator.objects.filter(user=user).values_list("recovery_digests", flat=True)
    return len(held.first() or ())


@transaction.atomic
def use_code(user: User, code: str) -> bool:
    """Take a code of either kind. The row's lock keeps two requests from using the same one."""
    found = Authenticator.objects.filter(user=user).defer("secret").select_for_update().first()
    if found is None:
        return False
    if _digest(code) in found.recovery_digests:
        found.recovery_digests.remove(_digest(code))
        found.save(update_fields=["recovery_digests"])
        record("recovery_code_use", user, left=len(found.recovery_digests))
        return True
    step = step_of(found.secret, code)
    if step is None or step <= found.last_step:
        record("wrong_code", user)
        return False
    found.last_step = step
    found.save(update_fields=["last_step"])
    return True


def _new_recovery_codes() -> list[str]:
    def group() -> str:
        return "".join(secrets.choice(RECOVERY_ALPHABET) for _ in range(4))

    return ["-".join(group() for _ in range(RECOVERY_LENGTH // 4)) for _ in range(RECOVERY_CODES)]


def _bare(code: str) -> str:
    """Without spaces and dashes, and with a Chinese keyboard's wide digits made narrow."""
    return re.sub(r"[\s-]", "", unicodedata.normalize("NFKC", code)).lower()


def _digest(code: str) -> str:
    return hashlib.sha256(_bare(code).encode()).hexdigest()
