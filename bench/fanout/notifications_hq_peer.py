"""Runs in the peer's own environment: notifies that many users, and prints the seconds."""

import sys
import time

import django
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from psycopg.conninfo import conninfo_to_dict

database, count = conninfo_to_dict(sys.argv[1]), int(sys.argv[2])
settings.configure(
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "notifications"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": "notifications_hq",
            **{name.upper(): database[name] for name in ("user", "password", "host", "port")},
        }
    },
    USE_TZ=True,
)
django.setup()


def main() -> None:
    from django.contrib.auth.models import User
    from notifications.models import Notification
    from notifications.signals import notify

    call_command("migrate", verbosity=0)
    users = User.objects.bulk_create(User(username=f"user{n}") for n in range(count))

    started = time.perf_counter()
    with transaction.atomic():  # Its quickest: one call for a queryset, and one commit.
        notify.send(users[0], recipient=User.objects.all(), verb="Winter sale", description="Now.")
    seconds = time.perf_counter() - started
    assert Notification.objects.count() == count
    print(seconds)


main()
