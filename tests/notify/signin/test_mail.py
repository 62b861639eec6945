import re

import pytest
from django.contrib.auth.models import User
from django.db.models.functions import Now
from django.test import Client

from channels.models import Account, CapturedMessage
from core.models import AuditRecord, Membership, Notification
from notify.signin import mail, tasks
from notify.signin.models import Link
from tests.fixtures.signin import is_in, log_in, set_up_authenticator

INVITE, MAIL, RESET = "/admin/auth/user/invite/", "/admin/auth/user/mail/", "/admin/signin/reset/"
NEW = "quite another phrase"


@pytest.fixture
def account(make_account, smtp_server, admin_client):
    account = make_account("smtp", smtp_server.config)
    assert admin_client.post(MAIL, {"account": mail.version_of(account)}).status_code == 302
    return account


@pytest.fixture
def invite(app, admin_client, local_user):
    form = {"email": "ada@example.com", "username": "ada", "role": "editor", "app": app.pk}
    return lambda **changes: admin_client.post(INVITE, form | changes)


def link_in(received):
    return re.search(r"http://\S+", received.message.get_body(("plain",)).get_content())[0]


def choose_password(url, password=NEW):
    return Client().post(url, dict.fromkeys(("new_password1", "new_password2"), password))


def ask_for_reset(email="grace@example.com"):
    answer = Client().post(RESET, {"email": email})
    tasks.mail_resets()
    return answer


def test_an_invitation_works_once_and_is_stored_nowhere(invite, account, smtp_server, client):
    assert invite().status_code == 302
    (received,) = smtp_server.wait_for(1)
    url = link_in(received)
    assert received.message["To"] == "ada@example.com"
    stored = str([list(each.objects.values()) for each in (Link, AuditRecord)])
    assert url.split("/")[-2] not in stored
    assert not Notification.objects.exists()

    assert "ada" in client.get(url).text
    assert "too common" in choose_password(url, "password").text
    assert choose_password(url).url == "/admin/login/"
    assert choose_password(url, NEW + "!").status_code == 410
    log_in(client, NEW, "ada")
    assert is_in(client)
    assert Membership.objects.get(user__username="ada").role == "editor"


def test_only_the_operator_invites_and_nobody_twice(invite, make_operator, app):
    assert "grace has this address" in invite(email="GRACE@example.com").text
    assert "already exists" in invite(username="grace").text
    assert "Choose the app" in invite(app="").text
    manager = make_operator(app, "manager")
    assert {manager.post(path).status_code for path in (INVITE, MAIL)} == {403}
    invite(role="operator", username="")
    assert User.objects.get(username="ada@example.com").is_superuser


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        ("none", "No email account is chosen"),
        ("capture", "Capture is on"),
        ("off", "is switched off"),
        ("changed", "have changed since an operator approved"),
    ],
)
def test_when_no_mail_can_leave_only_the_operator_sees_the_link(
    invite, account, smtp_server, configure, cause, words
):
    match cause:
        case "none":
            account.delete()
        case "capture":
            configure(delivery="capture")
        case "off":
            Account.objects.update(enabled=False)
        case "changed":
            Account.objects.update(config=account.config | {"from": "manager@example.com"})
    page = invite()

    assert words in page.text
    assert "no-store" in page["Cache-Control"]
    assert "cannot send you mail" in ask_for_reset().text
    assert (smtp_server.sessions, CapturedMessage.objects.count()) == ([], 0)
    assert choose_password(page.context["url"]).status_code == 302


def test_a_mailbox_cannot_be_chosen(make_account, admin_client):
    page = admin_client.post(MAIL, {"account": mail.version_of(make_account("mailbox"))})

    assert "No app has an email account that really sends" in page.text
    assert mail.chosen() is None


def test_only_the_settings_that_the_page_showed_are_approved(account, admin_client):
    shown = mail.version_of(account)
    Account.objects.update(config=account.config | {"from": "manager@example.com"})

    assert "has just changed" in admin_client.post(MAIL, {"account": shown}).text
    assert mail.obstacle(mail.chosen())


def test_a_refusal_by_the_server_is_told(invite, account, smtp_server):
    smtp_server.refusals = {f"{n}@example.com": ["550 5.7.1 Not today"] for n in ("ada", "grace")}

    assert "Not today" in invite().text
    ask_for_reset()
    assert AuditRecord.objects.get(action="user.mail_fail").subject == "grace"


def test_a_reset_ends_sessions_and_leaves_the_second_step(local_user, account, smtp_server, client):
    log_in(client)
    set_up_authenticator(client)
    answers = [ask_for_reset(each) for each in ("nobody@example.com", "Grace@example.com")]
    assert answers[0].context["text"] == answers[1].context["text"]
    (received,) = smtp_server.wait_for(1)

    choose_password(link_in(received))
    assert not is_in(client)
    assert log_in(client, NEW).url == "/admin/signin/code/"


def test_resets_are_throttled_and_only_the_last_link_works(local_user, account, smtp_server):
    for email in ("grace@example.com", "nobody@example.com"):
        assert [ask_for_reset(email).status_code for _ in range(4)] == [200, 200, 200, 429]

    opened = [Client().get(link_in(each)).status_code for each in smtp_server.wait_for(3)]
    assert opened == [410, 410, 200]


@pytest.mark.parametrize("change", [{"email": "new@example.com"}, {"password": "x"}, {}])
def test_a_link_dies_with_time_or_a_change_of_the_user(local_user, admin_client, change):
    sent = admin_client.post(f"/admin/auth/user/{local_user.pk}/link/", {"confirmed": "yes"})
    User.objects.filter(pk=local_user.pk).update(**change or {"is_staff": True})
    if not change:
        Link.objects.update(expires_at=Now())

    assert choose_password(sent.context["url"]).status_code == 410
    tasks.forget_expired()
    assert Link.objects.exists() == bool(change)
