import subprocess
import sys
import time
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client

from core.models import AuditRecord
from notify.signin import sessions
from notify.signin.models import Authenticator
from tests.fixtures.signin import PASSWORD, code_for, is_in, log_in, set_up_authenticator

STEP, OWN_PAGE = "/admin/signin/code/", "/admin/signin/two-step/"


@pytest.fixture
def phone(client, local_user):
    log_in(client)
    return set_up_authenticator(client)


def try_code(code, **options):
    browser = Client(**options)
    log_in(browser)
    assert not is_in(browser)
    browser.answer = browser.post(STEP, {"code": code})
    return browser


def age(client, name):
    session = client.session
    session[name] |= {"ends_at": time.time() - 1}
    session.save()


def test_each_code_of_either_kind_works_once(phone):
    key, recovery = phone
    for code in (code_for(key, 1), recovery[0].upper().replace("-", " ")):
        assert [is_in(try_code(code)) for _ in range(2)] == [True, False]
    assert not is_in(try_code(code_for(key, 3)))

    assert AuditRecord.objects.get(action="user.recovery_code_use").after == {"left": 9}
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT a::text FROM signin_authenticator a "
            "UNION SELECT r::text FROM core_auditrecord r"
        )
        stored = str(cursor.fetchall())
    assert key.replace(" ", "") not in stored
    assert recovery[1].replace("-", "") not in stored.replace("-", "")


def test_guesses_are_counted_across_logins_and_addresses(phone):
    for number in range(5):
        assert try_code("wrong", REMOTE_ADDR=f"192.0.2.{number}").answer.status_code == 200

    refused = try_code(phone[1][0])
    assert (refused.answer.status_code, is_in(refused)) == (429, False)


def test_setting_up_takes_the_password_and_ends_other_sessions(client, local_user):
    other = Client()
    log_in(client), log_in(other)
    key = client.get(OWN_PAGE).context["key"]
    client.post(OWN_PAGE, {"code": code_for(key), "password": "wrong"})
    client.post(OWN_PAGE, {"code": code_for(key, 5), "password": PASSWORD})
    assert not Authenticator.objects.exists()

    assert set_up_authenticator(client)[0] == key
    assert (is_in(client), is_in(other)) == (True, False)


def test_a_new_requirement_ends_sessions_and_leads_to_the_setup(client, local_user, configure):
    client.force_login(local_user)  # As a session that records nothing of how it began.
    configure(require_totp=True)
    assert not is_in(client)

    late = Client()
    assert log_in(client).url == log_in(late).url == STEP
    late_key = late.get(STEP).context["key"]
    assert not is_in(client)
    _, recovery = set_up_authenticator(client, STEP)
    assert is_in(client)
    late.post(STEP, {"code": code_for(late_key)})
    assert not is_in(late)

    assert client.post(OWN_PAGE, {"code": recovery[0], "turn_off": ""}).url == STEP
    assert not is_in(client)


@pytest.mark.parametrize("event", ["time", "password", "inactive"])
def test_a_half_done_login_lapses(phone, local_user, event):
    browser = Client()
    log_in(browser)
    if event == "time":
        age(browser, sessions.PENDING)
    elif event == "password":
        local_user.set_password("another")
    local_user.is_active = event != "inactive"
    local_user.save()

    assert browser.post(STEP, {"code": phone[1][0]}).url == "/admin/login/"
    assert not is_in(browser)


def test_renewing_and_removing_take_a_code(phone, client):
    _, old = phone
    client.post(OWN_PAGE, {"code": "123", "turn_off": ""})
    new = client.post(OWN_PAGE, {"code": old[0]}).context["codes"]
    assert not is_in(try_code(old[1]))

    client.post(OWN_PAGE, {"code": new[0], "turn_off": ""})
    assert is_in(client)
    assert log_in(Client()).url == "/admin/"


def test_the_operator_removes_an_authenticator_and_ends_sessions(
    phone, client, admin_client, local_user
):
    page = f"/admin/auth/user/{local_user.pk}"
    assert "Password, and a code" in admin_client.get("/admin/auth/user/").text
    assert client.post(f"{page}/totp/", {"confirmed": "yes"}).status_code == 403
    for action in ("totp", "log-out"):
        assert admin_client.get(f"{page}/{action}/").status_code == 200
        assert is_in(client)
        admin_client.post(f"{page}/{action}/", {"confirmed": "yes"})
        assert not is_in(client)
        log_in(client)


def test_sessions_do_not_return_with_a_user_who_was_switched_off(client, local_user):
    log_in(client)
    for local_user.is_active in (False, True):
        local_user.save()

    assert not is_in(client)


def test_the_command_line_lets_in_once_and_for_an_hour(phone, configure):
    configure(require_totp=True)
    url, browser = call_command("signin", "link", "grace"), Client()
    browser.get(url)
    assert not is_in(browser)
    browser.post(url)
    assert is_in(browser)
    assert Client().post(url).status_code == 410
    assert browser.session[sessions.PROOF]["ends_at"] <= time.time() + 3600
    age(browser, sessions.PROOF)
    assert not is_in(browser)

    url = call_command("signin", "link", "grace")
    call_command("signin", "end-sessions", "grace")
    assert browser.post(url).status_code == 410
    with pytest.raises(CommandError, match="No user is called 'nobody'"):
        call_command("signin", "link", "nobody")


def test_a_secret_follows_the_key_and_can_be_removed_without_it(phone, settings):
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new" * 20, [settings.SECRET_KEY]
    call_command("reseal")
    settings.SECRET_KEY_FALLBACKS = []
    assert is_in(try_code(code_for(phone[0], 1)))

    settings.SECRET_KEY = "lost" * 20
    assert "NOTIFY_OLD_SECRET_KEYS" in try_code("123456").answer.text
    assert is_in(try_code(phone[1][0]))
    call_command("signin", "reset-totp", "grace")
    assert log_in(Client()).url == "/admin/"


@pytest.mark.django_db(transaction=True)
def test_a_backup_brings_the_authenticator_back(phone, tmp_path):
    quiet = {"stdout": StringIO(), "stderr": StringIO()}
    call_command("backup", str(tmp_path), **quiet)
    call_command("signin", "reset-totp", "grace")
    call_command("restore", str(next(tmp_path.iterdir())), "--replace", **quiet)

    assert is_in(try_code(code_for(phone[0], 1)))


def test_the_libraries_load_only_when_used():
    script = (
        "import sys, django; django.setup(); import config.urls, config.web.middleware;"
        "print(sorted({'authlib', 'joserfc', 'pyotp', 'segno'} & set(sys.modules)))"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert ran.stdout == "[]\n", ran.stderr
