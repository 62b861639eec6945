"""The admin's pages, beside ten million entries and the people and messages that go with them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bench.harness import Bench, Figure
from core.db.sql import Queries

TARGET_MS = 1000
PAGES = {
    "dashboard, 24 hours": "?period=24h",
    "dashboard, 90 days": "?period=90d",
    "entries": "outbox/entry/",
    "entries of a rare channel": "outbox/entry/?channel=sms",
    "entries of an error": "outbox/entry/?status=dead&error_class=550+No+such+user",
    "dead letters": "outbox/deadletter/",
    "accounts": "channels/account/",
    "notifications": "core/notification/",
    "a search of notifications": "core/notification/?q=event-{n}",
    "inbox messages": "inbox/inboxmessage/",
    "recipients": "core/recipient/",
    "a search of recipients": "core/recipient/?q=member{n}@example.com",
    "a part of a name that nobody has": "core/recipient/?q=zqx",
    "a person": "core/recipient/{person}/change/",
    "entries to an address": "outbox/entry/?q=member{n}@example.com",
    "a search of subscribers": "preferences/topicmember/?q=zqx",
    "a new workflow": "workflows/workflow/add/",
    "a new template": "templates/template/add/",
    "a new broadcast": "broadcasts/broadcast/add/",
    "explain, by recipient": "explain/?q=member-{n}",
    "explain, by a bare address": "explain/?q=person{n}@example.com",
    "explain, with no match": "explain/?q=nobody",
}

queries = Queries(__file__)


def add_people(bench: Bench, app_id: int, first: int, last: int) -> None:
    from core.models import Notification, Snapshot

    bench.say(f"Storing {last - first + 1:,} recipients, notifications and inbox messages")
    model = Notification.objects.create(app_id=app_id, channels=["email"])
    Snapshot.objects.create(notification=model, content={"title": "Your order is on its way"})
    queries.execute("add_people", app=app_id, first=first, last=last)


def console_figures(
    app_id: int, newest: int, median_ms: Callable[[Any], float]
) -> Iterator[Figure]:
    """As an editor, whose pages have the filter by app that the operator's lack."""
    from django.contrib.auth.models import User
    from django.test import Client

    from core.models import Membership, Recipient

    editor = User.objects.create(username="bench", is_staff=True)
    Membership.objects.create(user=editor, app_id=app_id, role="editor")
    browser = Client(SERVER_NAME="127.0.0.1")
    browser.force_login(editor)

    person = Recipient.objects.get(app=app_id, external_id=f"member-{newest}").pk

    def load(path: str) -> None:
        page = browser.get(f"/admin/{path}")
        assert page.status_code == 200, f"{path} answered {page.status_code}."
        assert "The search took more than" not in page.text

    for name, path in PAGES.items():
        took = median_ms(partial(load, path.format(n=newest, person=person)))
        yield Figure(f"Admin, {name}", took, "ms", at_most=TARGET_MS)
