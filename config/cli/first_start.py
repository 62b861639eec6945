"""Migrates, and gives an empty installation an operator and an app to begin with."""

import secrets

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import transaction

from channels.models import Account
from config.cli.preflight import refuse_newer_schema
from config.database.upgrade import upgrade
from config.launcher.home import Home
from config.launcher.logs import UPGRADING, say
from core.app_settings import create_app
from core.audit import acting_as
from core.auth.keys import caller_for_key
from core.errors import Unauthenticated
from core.models import App
from core.vocabulary import Channel

OPERATOR = "admin"
FIRST_APP = "default"


def prepare(home: Home) -> bool:
    """Whether this was the first start."""
    refuse_newer_schema(settings.NOTIFY.database_url)
    upgrade(lambda progress: say(UPGRADING + progress, err=True))
    if get_user_model().objects.exists() or App.objects.exists():
        _forget_dead_credentials(home)
        return False
    _create_operator_and_app(home)
    return True


@transaction.atomic
def _create_operator_and_app(home: Home) -> None:
    password = secrets.token_hex(10)
    with acting_as("first start"):
        operator = get_user_model().objects.create_superuser(OPERATOR, None, password)
        app, key = create_app(FIRST_APP)
        Account.objects.create(app=app, code="mailbox", channel=Channel.EMAIL, provider="mailbox")
    # Before the commit: an operator whose password was never written down could not log in.
    home.save(
        "credentials",
        {"username": OPERATOR, "password": password, "hash": operator.password, "api_key": key},
    )


def _forget_dead_credentials(home: Home) -> None:
    """So that a start prints no password that was changed, and no key that was revoked."""
    credentials = home.read("credentials")
    if not credentials:
        return
    if not get_user_model().objects.filter(password=credentials.get("hash")).exists():
        credentials = {"api_key": credentials.get("api_key", "")}
    try:
        caller_for_key(credentials.get("api_key", ""))
    except Unauthenticated:
        credentials.pop("api_key", None)
    home.save("credentials", credentials)
