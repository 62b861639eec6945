"""Finds the outbox's table through the app registry, since the app is optional."""

from typing import Any

from django.apps import apps
from django.db import router
from django.db.models import QuerySet

APP = "notify_client.django"
MODEL = "notify_client.QueuedSend"


def is_installed() -> bool:
    return apps.apps_ready and apps.is_installed(APP)


def database() -> str:
    return router.db_for_write(apps.get_model(MODEL))


def rows() -> QuerySet[Any]:
    """Read where they are written: a replica may not have a row yet."""
    return QuerySet(apps.get_model(MODEL), using=database())
