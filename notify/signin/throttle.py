"""Throttles guesses at passwords and codes, and requests for mail, in a sliding window."""

import math
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext

from core.db.sql import database_now
from notify.signin.models import LoginAttempt

WINDOW = timedelta(minutes=15)
MAX_FROM_NETWORK = 30


class Limit(NamedTuple):
    kind: str
    for_name_from_network: int
    for_name: int


# The first is low. The other is higher, so that one stranger cannot lock an operator out.
PASSWORDS = Limit("login", 5, 100)
# Whoever gets this far has the password, so a new address earns no more guesses.
CODES = Limit("code", 5, 5)
RESETS = Limit("reset", 3, 3)


class Throttled(ValidationError):
    def __init__(self, seconds: int) -> None:
        words = gettext("Too many tries. Try again in %(minutes)d min.")
        super().__init__(words, "throttled", {"minutes": math.ceil(seconds / 60)})
        self.seconds = seconds


def count_attempt(request: HttpRequest, limit: Limit, name: str) -> LoginAttempt:
    """Call it before the check, so that guesses made at the same time count each other."""
    attempt = LoginAttempt.objects.create(
        username=salted_hmac(limit.kind, name, algorithm="sha256").hexdigest(),
        network=network_of(request.META.get("REMOTE_ADDR", "")),
    )
    if seconds := _seconds_to_wait(attempt, limit):
        attempt.delete()  # Nothing was tried, so the wait does not grow.
        raise Throttled(seconds)
    return attempt


def forgive(attempt: LoginAttempt) -> None:
    LoginAttempt.objects.filter(username=attempt.username, network=attempt.network).delete()


def network_of(address: str) -> str:
    """An IPv4 address, or an IPv6 address's /64, all of which one subscriber holds."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return ""
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return str(parsed)


def _seconds_to_wait(attempt: LoginAttempt, limit: Limit) -> int:
    start = database_now() - WINDOW
    LoginAttempt.objects.filter(at__lte=start).delete()
    others = LoginAttempt.objects.exclude(pk=attempt.pk).order_by("-at")
    name, network = Q(username=attempt.username), Q(network=attempt.network)
    limits = [
        (name & network, limit.for_name_from_network),
        (network, MAX_FROM_NETWORK),
        (name, limit.for_name),
    ]
    # A limit holds until the try that filled it leaves the window.
    filling = (each for same, most in limits for each in others.filter(same)[most - 1 : most])
    return max((math.ceil((each.at - start).total_seconds()) for each in filling), default=0)
