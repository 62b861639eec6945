"""A group of sends looks its API key up once, and still sees every change at once."""

import pytest
from django.utils import timezone

from core.auth import recent_keys
from core.auth.keys import issue_key
from core.auth.recent_keys import sender_for_key
from core.models import Notification
from notify.sending.single_send import send_together
from tests.notify.sending.test_single_send import call

BODY = {"to": {"id": "ada"}, "content": {"title": "Hello"}}


@pytest.fixture(autouse=True)
def keys_stay_recent(monkeypatch):
    monkeypatch.setattr(recent_keys, "MAX_AGE_SECONDS", 600)


def checked_calls(secret, count):
    sender_for_key(secret)
    senders = [sender_for_key(secret) for _ in range(count)]
    return senders[0][0].app, [call()._replace(check=check) for _, check in senders]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda keys: keys.delete(), 401),
        (lambda keys: keys.update(expires_at=timezone.now().replace(year=2000, day=1)), 401),
        (lambda keys: keys.update(scopes=["read"]), 403),
    ],
)
def test_a_key_that_has_just_sent_is_stopped_at_once(app, api, change, status):
    api.post("/notifications", BODY, expect=202)
    change(app.keys.all())
    for _ in range(2):
        api.post("/notifications", BODY, expect=status)
    assert Notification.objects.count() == 1


def test_a_group_makes_one_lookup(app, django_assert_num_queries):
    secret = issue_key(app)[1]
    for _ in range(2):  # Stores the person and the type, and fills the caches.
        send_together(app, [call()])
    app, calls = checked_calls(secret, 8)
    with django_assert_num_queries(20, exact=False) as captured:
        assert all(send_together(app, calls))
    assert sum("core_apikey" in each["sql"] for each in captured) == 1


def test_a_group_with_a_revoked_key_goes_one_by_one(app):
    key, secret = issue_key(app)
    app, calls = checked_calls(secret, 1)
    key.delete()
    assert send_together(app, [call(), *calls]) == [None, None]
    assert not Notification.objects.exists()


def test_a_group_whose_app_has_changed_goes_one_by_one(app):
    before, calls = checked_calls(issue_key(app)[1], 2)
    app.name = "Renamed"
    app.save()
    assert send_together(before, calls) == [None, None]


def test_a_send_sees_a_change_made_just_before(app, api):
    api.post("/notifications", BODY, expect=202)
    api.post("/notifications", BODY, expect=202)
    app.refresh_from_db()
    app.default_channels = ["sms"]
    app.save()
    api.post("/notifications", BODY, expect=202)
    assert Notification.objects.latest("pk").channels == ["sms"]
