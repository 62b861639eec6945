from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import requests
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.models import F
from django.test import Client
from joserfc.jwk import RSAKey

from config.environment import WrongSetting, load_environment
from config.launcher.home import Home
from config.launcher.welcome import describe_credentials
from core.models import AuditRecord, Membership
from notify.signin import links, oidc
from notify.signin.models import Identity
from tests.fixtures.signin import PASSWORD, is_in, log_in, set_up_authenticator


def pass_minutes(minutes):
    span = timedelta(minutes=minutes)
    Identity.objects.update(
        checked_at=F("checked_at") - span, confirmed_at=F("confirmed_at") - span
    )


def roles():
    return dict(Membership.objects.values_list("app__code", "role"))


@pytest.mark.parametrize("groups_in", ["userinfo", "id_token"])
def test_roles_follow_the_groups_during_a_session(company, client, other_app, groups_in):
    company.set(groups_in=groups_in)
    company.employ("1", "admins", "marketing", "staff", "chess", preferred_username="ada")
    assert company.sign_in(client, "1", "/admin/auth/user/").url == "/admin/auth/user/"
    assert roles() == {"shop": "editor", other_app.code: "viewer"}
    assert client.get("/admin/auth/user/").status_code == 200

    company.employ("1", "staff")
    pass_minutes(6)
    assert client.get("/flower/").status_code == 403
    assert roles() == {"shop": "viewer", other_app.code: "viewer"}

    company.employ("1")
    pass_minutes(6)
    assert not is_in(client)
    assert roles() == {}
    assert company.sign_in(client, "1").status_code == 403
    actions = set(AuditRecord.objects.filter(actor="sign-in provider").values_list("action"))
    assert {("user.link",), ("membership.update",), ("user.sessions_end",)} <= actions


@pytest.mark.parametrize("client_id", ["notify", "no-refresh"])
def test_a_removed_person_loses_every_session_for_good(company, client, configure, client_id):
    configure(oidc_client_id=client_id)
    company.employ("1", "staff")
    idle = Client()
    company.sign_in(idle, "1")
    company.sign_in(client, "1")
    pass_minutes(6)
    assert is_in(client)

    company.set(people={})
    pass_minutes(6)
    assert not is_in(client)

    company.employ("1", "staff")
    company.sign_in(client, "1")
    assert (is_in(client), is_in(idle)) == (True, False)


@pytest.mark.parametrize("state", [{"is_down": True}, {}])
def test_groups_that_cannot_be_confirmed_hold_for_an_hour(company, client, configure, state):
    configure(oidc_client_id="notify" if state else "no-refresh")
    company.set(groups_in="id_token")
    company.employ("1", "staff")
    company.sign_in(client, "1")
    company.set(**state)

    pass_minutes(55)
    assert is_in(client)
    pass_minutes(6)
    assert not is_in(client)


@pytest.mark.django_db(transaction=True)
def test_requests_at_the_same_time_spend_one_refresh_token(company, client):
    company.employ("1", "staff")
    company.sign_in(client, "1")
    pass_minutes(120)

    def visit(_):
        tab = Client()
        tab.cookies["sessionid"] = client.cookies["sessionid"].value
        try:
            return is_in(tab)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(visit, range(4)))


def test_only_issuer_and_subject_link_a_user(company, client, local_user):
    same = {"email": local_user.email, "preferred_username": "grace"}
    company.employ("1", "staff", **same)
    company.employ("2", "staff", **same)
    company.employ("3", "chess", **same)
    assert [company.sign_in(client, each).status_code for each in "123"] == [302, 302, 403]
    company.employ("1", "staff", email="new@example.com", preferred_username="renamed")
    company.sign_in(client, "1")

    assert list(User.objects.order_by("pk").values_list("username", "email", "is_superuser")) == [
        ("grace", "grace@example.com", True),
        ("grace-2", "new@example.com", False),
        ("grace-3", "grace@example.com", False),
    ]


def test_a_claim_may_be_nested(company, client, configure):
    configure(oidc_groups_claim="realm.roles")
    company.employ("1", "admins", realm={"roles": ["marketing"]})
    company.sign_in(client, "1")

    assert (roles(), User.objects.get().is_superuser) == ({"shop": "editor"}, False)


def test_a_callback_works_once_and_in_its_own_browser(company, client):
    company.employ("1", "staff")
    url, other = company.callback_for(client, "1", "https://example.com/"), Client()

    assert "Start again" in other.get(url).text
    assert not is_in(other)
    assert client.get(url).url == "/admin/"
    assert client.get(url).status_code == 403
    assert "cancelled" in company.sign_in(other, "").text


def test_a_faulty_provider_lets_nobody_in_and_is_named(company, client, configure):
    company.employ("1", "admins")
    configure(oidc_client_secret="mistyped")
    assert "invalid_client" in company.sign_in(client, "1").text

    configure(oidc_client_secret="client secret")
    (key,) = requests.get(f"{company.issuer}/jwks", timeout=10).json()["keys"]
    company.set(keys={"keys": [key | {"n": RSAKey.generate_key(2048).as_dict()["n"]}]})
    assert "bad_signature" in company.sign_in(client, "1").text

    company.set(is_down=True)
    oidc._client.cache_clear()
    assert "HTTP 503" in client.get("/admin/signin/provider/").text
    assert not User.objects.exists()


def test_with_a_provider_only_the_command_line_is_left(company, client, local_user, configure):
    configure(oidc_keep_passwords=True)
    log_in(client)
    reset = links.issue(local_user, links.Purpose.RESET)
    assert is_in(client)

    configure(oidc_keep_passwords=False)
    assert not is_in(client)
    assert 'name="password"' not in client.get("/admin/login/").text
    assert "switched off" in log_in(client).text
    assert not is_in(client)
    assert client.get(reset).status_code == 410

    company.set(is_down=True)
    client.post(call_command("signin", "link", "grace"))
    assert is_in(client)


def test_a_providers_user_never_gets_a_password(company, client, admin_client, configure):
    configure(oidc_keep_passwords=True)
    company.employ("ada", "staff")
    company.sign_in(client, "ada")
    user = User.objects.get(username="ada")
    page = f"/admin/auth/user/{user.pk}"
    assert admin_client.get(f"{page}/password/").status_code == 403
    assert admin_client.post(f"{page}/link/", {"confirmed": "yes"}).status_code == 403
    assert 'name="is_superuser"' not in admin_client.get(f"{page}/change/").text

    user.set_password(PASSWORD)
    user.save()
    assert log_in(client, username="ada").status_code == 200
    assert client.get(links.issue(user, links.Purpose.RESET)).status_code == 410

    form = {"username": "ada", "memberships-TOTAL_FORMS": 0, "memberships-INITIAL_FORMS": 0}
    assert admin_client.post(f"{page}/change/", form).status_code == 302  # No longer active.
    assert company.sign_in(client, "ada").status_code == 403


def test_a_session_ends_with_its_provider(company, client, configure):
    company.employ("1", "staff")
    company.sign_in(client, "1")
    configure(oidc_issuer="")

    assert not is_in(client)


def test_a_required_code_follows_the_provider_unless_it_asks_itself(company, client, configure):
    company.employ("1", "admins")
    configure(require_totp=True, oidc_has_second_factor=True)
    company.sign_in(client, "1")
    assert is_in(client)

    configure(oidc_has_second_factor=False)
    assert not is_in(client)
    step = company.sign_in(client, "1").url
    assert not is_in(client)
    set_up_authenticator(client, step)
    assert is_in(client)


@pytest.mark.parametrize(
    ("name", "value", "problem"),
    [
        ("ISSUER", "http://login.example.com", "must start with https://"),
        ("CLIENT_ID", "", "must be set together"),
        ("ROLES", "", "must be set together"),
        ("ROLES", '{"a": "shop:boss"}', "'shop:boss' must be operator"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, tmp_path, name, value, problem):
    right = {"ISSUER": "https://login.example.com/", "CLIENT_ID": "n", "ROLES": '{"a": "operator"}'}
    for each, setting in right.items():
        monkeypatch.setenv(f"NOTIFY_OIDC_{each}", setting)
    home = Home(tmp_path)
    home.save("credentials", {"username": "admin", "password": "printed"})
    assert "printed" not in describe_credentials(home, "")

    monkeypatch.setenv(f"NOTIFY_OIDC_{name}", value)
    with pytest.raises(WrongSetting, match=f"NOTIFY_OIDC_{name}: {problem}"):
        load_environment()
