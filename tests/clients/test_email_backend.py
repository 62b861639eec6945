"""Django's own mail functions, through a real Notify, to a real SMTP server."""

from email.mime.image import MIMEImage
from email.mime.text import MIMEText

import pytest
from django.core import mail
from django.utils.translation import gettext_lazy

from notify_client import errors
from notify_client.django import EmailBackend
from notify_client.testing import FakeNotify


@pytest.fixture(scope="module")
def mailer(stack):
    api = stack.new_app("django-mail")
    config = {"host": "127.0.0.1", "from": "shop@example.com"}
    account = {"code": "email", "channel": "email", "provider": "smtp", "config": config}
    api.call("POST", "/accounts", account)
    return api


@pytest.fixture
def through_notify(mailer, smtp_server, settings):
    mailer.call("PATCH", "/accounts/email", {"config": smtp_server.config})
    settings.EMAIL_BACKEND = "notify_client.django.EmailBackend"
    settings.NOTIFY_URL, settings.NOTIFY_API_KEY = mailer.url, mailer.key
    settings.NOTIFY_DEADLINE = 120


def test_send_mail_reaches_each_address(through_notify, smtp_server):
    to = ['"Lovelace, Ada" <ada@example.com>', "bob@example.com"]

    count = mail.send_mail(gettext_lazy("Reset"), "{{ literal }}", None, to, html_message="<p>Hi")

    ada, bob = sorted(smtp_server.wait_for(2, timeout=60), key=lambda each: each.recipients)
    assert (count, ada.recipients, bob.recipients) == (1, ["ada@example.com"], ["bob@example.com"])
    assert ada.message["Subject"] == "Reset"
    assert ada.message.get_body(["plain"]).get_content().strip() == "{{ literal }}"
    assert "Hi" in ada.message.get_body(["html"]).get_content()


def test_a_text_mail_gets_no_layout(through_notify, smtp_server, mailer):
    assert mailer.call("GET", "/app")["layout"] == "default"
    mail.send_mail("Reset", "Plain.", None, ["ada@example.com"])
    (received,) = smtp_server.wait_for(1, timeout=60)
    assert received.message.get_content_type() == "text/plain"


def test_copies_headers_and_attachments_arrive(through_notify, smtp_server, mailer):
    message = mail.EmailMultiAlternatives(
        "Invoice",
        "Attached.",
        "Billing <ignored@example.com>",
        ["ada@example.com"],
        cc=["Cy <cy@example.com>"],
        bcc=["archive@example.com"],
        reply_to=["Help <help@example.com>"],
        headers={"X-Order": 17, "Message-ID": "<ours@example.com>"},
        alternatives=[('<img src="cid:logo">', "text/html")],
    )
    message.attach("счёт.txt", "Итого 5", "text/plain")
    logo = MIMEImage(b"\x89PNG\x00", "png")
    logo["Content-ID"] = "<logo>"
    message.attach(logo)
    message.notify = {"type": "invoice"}

    assert message.send() == 1

    (got,) = smtp_server.wait_for(1, timeout=60)
    assert sorted(got.recipients) == ["ada@example.com", "archive@example.com", "cy@example.com"]
    headers = [got.message[name] for name in ("From", "Reply-To", "X-Order", "Bcc")]
    assert headers == ["Billing <notify@example.com>", "help@example.com", "17", None]
    parts = {part["Content-ID"] or part.get_filename(): part for part in got.message.walk()}
    assert parts["<logo>"].get_content() == b"\x89PNG\x00"
    assert parts["счёт.txt"].get_content() == "Итого 5"
    stored = mailer.call("GET", f"/notifications/{message.notification_ids[0]}")
    assert (stored["type"], stored["mandatory"]) == ("invoice", True)


def test_a_refusal_is_raised_unless_it_is_to_be_silent(through_notify):
    with pytest.raises(errors.Invalid, match=r"to\.0\.email"):
        mail.send_mail("Hello", "Hi.", None, ["not an address"])

    assert mail.send_mail("Hello", "Hi.", None, ["not an address"], fail_silently=True) == 0


def sends_of(**fields):
    notify = FakeNotify()
    count = EmailBackend(client=notify).send_messages([mail.EmailMessage(**fields)])
    assert count == bool(notify.sent)
    return notify.sent


def test_copies_go_once_and_long_lists_are_split():
    to = [f"u{number}@example.com" for number in range(1002)]

    sends = sends_of(to=to, cc=["cy@example.com"])

    assert [len(send["to"]) for send in sends] == [1, 1000, 1]
    copies = [send["content"]["overrides"]["email"].get("cc") for send in sends]
    assert copies == [["cy@example.com"], None, None]


def test_mail_is_sensitive_since_it_may_hold_a_password_reset():
    (send,) = sends_of(to=["a@example.com"])
    assert send["sensitive"] is True


def test_odd_messages_that_smtp_would_take_are_sent(settings):
    settings.NOTIFY_EMAIL_FIELDS = {"sensitive": False}

    (hidden,) = sends_of(bcc=["a@example.com", "b@example.com"])
    (long,) = sends_of(to=["a@example.com"], subject="x" * 300)

    assert (len(hidden["to"]), hidden["content"]["title"]) == (2, "(no subject)")
    assert (long["content"]["title"], long["sensitive"]) == ("x" * 254 + "…", False)
    assert sends_of(subject="To nobody") == []


def test_names_and_a_content_types_parameters_carry_over():
    invitation = MIMEText("BEGIN:VCALENDAR", "calendar", "utf-8")
    invitation.set_param("method", "REQUEST")

    (send,) = sends_of(to=['"Lovelace, Ada" <ada@example.com>'], attachments=[invitation])

    assert send["to"] == [{"email": "ada@example.com", "name": "Lovelace, Ada"}]
    assert send["attachments"][0]["content_type"] == "text/calendar; charset=utf-8; method=REQUEST"
