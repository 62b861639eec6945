"""ETags, and the caches behind the list and the count, which must never show what has changed."""

import time
from datetime import timedelta

import pytest
from django.db.models.functions import Now
from django.utils import timezone

from core.auth import tokens
from core.auth.rotation import Rotation, rotate_token_secret
from core.models import App, Notification, Snapshot
from inbox import unread
from inbox.models import InboxMessage

LISTS = ["/messages", "/messages?section=system", "/messages?include_total=true"]


@pytest.fixture(autouse=True)
def _long_lag(monkeypatch):
    monkeypatch.setattr(tokens, "MAX_LAG_SECONDS", 60)


@pytest.mark.parametrize("path", [*LISTS, "/messages/unread-count", "/messages/tabs"])
def test_an_unchanged_answer_is_a_304(path, ada, inbox, make_message):
    message = make_message(ada, section="system")
    first = inbox.get(path)
    for given in (first["ETag"], f'"other", W/{first["ETag"]}'):
        again = inbox.get(path, headers={"If-None-Match": given})
        assert (again.status_code, again.content, again["ETag"]) == (304, b"", first["ETag"])
    assert inbox.get(path, headers={"If-None-Match": "not a tag"}).content == first.content

    inbox.post(f"/messages/{message.pk}/read", expect=200)

    changed = inbox.get(path, headers={"If-None-Match": first["ETag"]})
    assert changed.status_code == 200
    assert changed["ETag"] != first["ETag"]
    assert changed["Cache-Control"] == "private, no-cache"


def test_a_page_of_another_origin_can_use_the_tag(inbox):
    origin = {"Origin": "https://shop.example"}
    asked = origin | {"Access-Control-Request-Method": "GET"}
    allowed = inbox.call("OPTIONS", "/messages", headers=asked)["Access-Control-Allow-Headers"]
    assert "if-none-match" in allowed
    again = inbox.get("/messages", headers=origin | {"If-None-Match": "*"})
    assert (again.status_code, again["Access-Control-Allow-Origin"]) == (304, "*")
    assert "etag" in again["Access-Control-Expose-Headers"]


@pytest.mark.parametrize("path", LISTS)
def test_a_write_to_any_of_its_rows_shows_at_once(path, ada, inbox, make_message):
    message = make_message(ada, "Hi {{ name }}", data={"name": "Ada"}, section="system")

    def listed():
        [item] = inbox.get(path, expect=200)["items"]
        assert item == inbox.get(f"/messages/{message.pk}", expect=200)
        return item

    assert listed()["title"] == "Hi Ada"
    Snapshot.objects.update(data={"name": "Bo"})
    assert listed()["title"] == "Hi Bo"
    InboxMessage.objects.update(values={"name": "Cy"})
    assert listed()["title"] == "Hi Cy"
    edit = Snapshot.objects.create(notification=message.notification, content={"title": "New"})
    Notification.objects.update(edited_snapshot=edit)
    assert listed()["title"] == "New"
    Snapshot.objects.filter(pk=edit.pk).update(content={"title": "Newer"})
    assert listed()["title"] == "Newer"
    Notification.objects.update(recalled_at=Now())
    assert inbox.get(path, expect=200)["items"] == []


def test_a_snooze_ends_without_a_write(ada, inbox, make_message, monkeypatch):
    make_message(ada)
    later = timezone.now() + timedelta(hours=1)
    InboxMessage.objects.update(visible_at=later)
    assert inbox.get("/messages?snoozed=true", expect=200)["items"][0]["snoozed_until"]
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert not inbox.get("/messages?snoozed=true", expect=200)["items"][0]["snoozed_until"]


def test_a_page_read_before_is_one_statement(ada, inbox, make_message, django_assert_num_queries):
    for number in range(3):
        make_message(ada, "Order {{ n }}", data={"n": number})
    inbox.titles()
    with django_assert_num_queries(1):
        assert inbox.titles() == ["Order 2", "Order 1", "Order 0"]


def test_many_unread_messages_are_counted_too(ada, inbox, make_message):
    first = make_message(ada)
    headers = [Notification(app_id=ada.app_id) for _ in range(unread.FEW_UNREAD)]
    same = {name: getattr(first, name) for name in ("snapshot_id", "sent_at", "visible_at")}
    InboxMessage.objects.bulk_create(
        InboxMessage(recipient=ada, notification=header, section=first.section, **same)
        for header in Notification.objects.bulk_create(headers)
    )
    assert inbox.badge() == unread.FEW_UNREAD + 1
    first.delete()
    assert inbox.badge() == unread.FEW_UNREAD


def test_a_rotation_in_this_process_ends_tokens_at_once(app, inbox):
    inbox.badge()
    rotate_token_secret(app, Rotation(grace_seconds=0))
    inbox.get("/messages/unread-count", expect=401)


def test_a_rotation_elsewhere_ends_them_after_the_lag(app, inbox, monkeypatch):
    inbox.badge()
    App.objects.update(token_secret="another" * 6)
    app.bump_revision()
    inbox.get("/messages/tabs", expect=401)
    monkeypatch.setattr(tokens, "MAX_LAG_SECONDS", 0)
    inbox.get("/messages/unread-count", expect=401)


def test_a_secret_made_elsewhere_works_at_once(app, inbox, as_recipient):
    inbox.badge()
    app.token_secret = "another" * 6
    App.objects.update(token_secret=app.token_secret)
    app.bump_revision()
    as_recipient("ada").get("/messages", expect=200)


def test_a_remembered_token_expires(app, inbox):
    token, expires_at = tokens.mint_token(app, "ada", ttl_seconds=2)
    headers = {"Authorization": f"Bearer {token}"}
    inbox.get("/messages", headers=headers, expect=200)
    time.sleep(max(0, expires_at.timestamp() - time.time()))
    assert "expired" in inbox.get("/messages", headers=headers, expect=401)["message"]
