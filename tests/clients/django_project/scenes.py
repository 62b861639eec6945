"""What the project does in the tests. Each function runs in a process of its own."""

import asyncio
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from unittest import TestCase, mock

from django.contrib.auth.models import User
from django.core import mail
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client, override_settings
from django.utils import timezone
from django.utils.translation import gettext_lazy

from notify_client import Notify, errors
from notify_client.django import Relayed, relay, send
from notify_client.django.models import QueuedSend

BROKEN_URL = os.environ["SHOP_BROKEN_URL"]
raises = TestCase().assertRaises


def finish_sending():
    for thread in threading.enumerate():
        if thread.name == "notify-outbox":
            thread.join()


def send_mail(subject, to="ada@example.com"):
    assert mail.send_mail(subject, "Secret text.", None, [to]) == 1


def reset_password():
    User.objects.create_user("ada", "ada@example.com", "forgotten")
    assert Client().post("/password_reset/", {"email": "ada@example.com"}).status_code == 302


def commit_and_roll_back():
    call_command("migrate", verbosity=0)
    call_command("makemigrations", "notify_client", check=True, dry_run=True, verbosity=0)
    for database in ("default", "other"):
        with suppress(KeyError), transaction.atomic(using=database):
            send_mail("Rolled back")
            send(to={"email": "ada@example.com"}, content={"title": "Rolled back"})
            raise KeyError
        with transaction.atomic(using=database):
            send_mail(f"Committed in {database}")
            assert database == "other" or QueuedSend.objects.get().tries == 0

    async def view():
        send_mail("From async code")

    asyncio.run(view())
    for number in range(10):  # Each reads and then writes, while the outbox's thread writes too.
        with transaction.atomic():
            User.objects.count()
            threading.Event().wait(0.02)
            send(to={"id": "bo"}, content={"title": gettext_lazy("Busy")}, group=number)
    message = mail.EmailMessage("Invoice", "Attached.", to=["ada@example.com"])
    message.attach("a.bin", bytes(range(256)))
    message.send()
    message.attach("b.bin", bytes(10 * 1024 * 1024))
    with raises(errors.PayloadTooLarge):
        message.send()


def outage_then_crash():
    call_command("migrate", verbosity=0)
    with override_settings(NOTIFY_URL=BROKEN_URL, NOTIFY_DEADLINE=2):
        reset_password()
        assert QueuedSend.objects.get().error == ""  # The view is done, and the call is not.
        for number in range(5):
            send_mail(f"Mail {number}")
        finish_sending()
    assert "deadline" in QueuedSend.objects.earliest("pk").error
    with override_settings(NOTIFY_API_KEY="nk_wrong"):
        assert relay() == Relayed(failed=1)
    with mock.patch("django.db.models.QuerySet.delete", lambda _: os._exit(9)):
        relay()


def relay_from_many_threads():
    (held,) = QueuedSend.objects.filter(due_at__gt=timezone.now())
    # As after 7 days: the lease is over, and Notify does not know the idempotency key.
    QueuedSend.objects.filter(pk=held.pk).update(
        due_at=timezone.now() - timedelta(days=8), key="forgotten"
    )
    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(lambda _: relay().sent, range(4))) == 6
    assert not QueuedSend.objects.exists()


def refusals():
    call_command("migrate", verbosity=0)
    send_mail("Refused", "no-at-sign")
    send(to={"id": "bo"}, template="later")
    send(to={"id": "bo"}, content={"title": "Behind the refused"})
    finish_sending()
    secret, plain = QueuedSend.objects.order_by("pk")
    assert (secret.status, secret.body, plain.status) == ("refused", "", "refused")
    assert relay() == Relayed()

    browser, page = Client(), "/admin/notify_client/queuedsend/"
    browser.force_login(User.objects.create_superuser("root"))
    assert b"TEMPLATE_NOT_FOUND" in browser.get(page).content
    assert b"event_id" not in browser.get(f"{page}{plain.pk}/change/").content
    browser.post(page, {"action": "retry", "_selected_action": [secret.pk, plain.pk]})
    assert relay() == Relayed(refused=1)

    with connection.cursor() as cursor, override_settings(ADMINS=[("Op", "op@example.com")]):
        cursor.execute("ALTER TABLE notify_client_queuedsend RENAME TO gone")
        mail.mail_admins("The database failed", "Look.")
        assert mail.send_mail("Unsaved", "", None, ["a@example.com"], fail_silently=True) == 0
        cursor.execute("ALTER TABLE gone RENAME TO notify_client_queuedsend")
    call_command("notify_relay", "--list")


def without_the_app():
    call_command("migrate", verbosity=0)
    send(to={"id": "bo"}, content={"title": "At once"})
    with override_settings(NOTIFY_URL=BROKEN_URL, NOTIFY_DEADLINE=0.3):
        reset_password()
        with raises(errors.ConnectionFailed):
            send_mail("Lost")
        with raises(errors.ConnectionFailed):
            Notify().get_recipient("bo")
