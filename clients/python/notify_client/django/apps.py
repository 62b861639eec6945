import django
from django.apps import AppConfig
from django.db import connections

from notify_client.django import table


class OutboxConfig(AppConfig):
    name = table.APP
    label = "notify_client"
    verbose_name = "Notify"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        # The outbox's thread is a second writer. In SQLite's default mode, a transaction that has
        # read and then meets one fails at once with "database is locked". In this mode it waits.
        database = connections.settings[table.database()]
        if database["ENGINE"].endswith(("sqlite3", "spatialite")) and django.VERSION >= (5, 1):
            database["OPTIONS"].setdefault("transaction_mode", "IMMEDIATE")
