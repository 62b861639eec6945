from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from notify.signin import throttle
from notify.signin.models import LoginAttempt

PASSWORD = "correct horse"


@pytest.fixture
def log_in(db, django_user_model, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    django_user_model.objects.create_superuser("ada", password=PASSWORD)

    def post(password="wrong", username="ada", address="192.0.2.1"):
        form = {"username": username, "password": password}
        return Client(REMOTE_ADDR=address).post("/admin/login/", form)

    return post


def test_after_five_failures_even_the_right_password_waits(log_in):
    assert [log_in().status_code for _ in range(6)] == [200] * 5 + [429]

    refused = log_in(PASSWORD)
    assert "Try again in 15 min." in refused.text
    assert 800 < int(refused["Retry-After"]) <= 900
    assert log_in(PASSWORD, address="192.0.2.2").status_code == 302

    LoginAttempt.objects.update(at=F("at") - timedelta(minutes=15))
    assert log_in(PASSWORD).url == "/admin/"
    assert not LoginAttempt.objects.exists()


def test_a_success_starts_the_count_again(log_in):
    tries = [*["wrong"] * 4, PASSWORD] * 2

    assert [log_in(password).status_code for password in tries] == ([200] * 4 + [302]) * 2


def test_many_names_from_one_address_are_throttled(log_in, monkeypatch):
    monkeypatch.setattr(throttle, "MAX_FROM_NETWORK", 3)

    assert [log_in(username=f"user{n}").status_code for n in range(4)] == [200, 200, 200, 429]


def test_one_name_from_many_addresses_is_throttled(log_in, monkeypatch):
    monkeypatch.setattr(throttle, "PASSWORDS", throttle.PASSWORDS._replace(for_name=3))

    assert [log_in(address=f"192.0.2.{n}").status_code for n in range(4)] == [200, 200, 200, 429]


@pytest.mark.parametrize(
    ("address", "network"),
    [("2001:db8::1:2", "2001:db8::/64"), ("::ffff:192.0.2.1", "192.0.2.1"), ("", "")],
)
def test_a_subscribers_addresses_count_as_one(address, network):
    assert throttle.network_of(address) == network
