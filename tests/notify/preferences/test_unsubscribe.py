from urllib.parse import urlsplit

import pytest
from django.test import Client

from core.models import Notification
from notify.preferences.unsubscribe import unsubscribe_url

ONE_CLICK = {"List-Unsubscribe": "One-Click"}


@pytest.fixture
def visitor():
    return Client(enforce_csrf_checks=True)


@pytest.fixture
def link_in_mail(send, ada, make_account, smtp_server, deliver):
    """Send a mail, and return the path of its unsubscribe link."""
    make_account("smtp", smtp_server.config)

    def get(*args, **fields):
        send(*args, **fields)
        deliver()
        header = smtp_server.received[-1].message["List-Unsubscribe"]
        return header and urlsplit(header.strip(" <>")).path

    return get


def email_reason(notification):
    return notification["entries"][0]["reason"]


def test_a_link_scanner_unsubscribes_nobody(link_in_mail, visitor, send):
    assert visitor.get(link_in_mail(type="news")).status_code == 200

    assert email_reason(send(type="news")) is None


def test_one_click_turns_off_email_for_that_type_alone(api, link_in_mail, visitor, send):
    api.post("/types", {"code": "news", "optional_channels": ["sms"]}, expect=201)

    assert visitor.post(link_in_mail(type="news"), ONE_CLICK).status_code == 200

    news = send(type="news")
    assert [(e["channel"], e["reason"]) for e in news["entries"]] == [("email", "preference")]
    assert send(type="news", channels=["chat"])["entries"][0]["reason"] == "no_account"
    assert email_reason(send(type="orders")) is None


def test_one_click_leaves_the_topic_that_the_mail_went_to(api, app, ada, visitor, send, mailbox):
    api.post("/topics/weekly/subscribers", {"recipients": ["ada"]}, expect=200)
    url = unsubscribe_url(app, Notification(type="news", topics=["weekly"]), ada.pk, ada.email)

    visitor.post(urlsplit(url).path, ONE_CLICK)

    assert api.get("/recipients/ada", expect=200)["topics"] == []
    assert email_reason(send(type="news")) is None


def test_one_click_suppresses_a_bare_address(api, link_in_mail, visitor):
    visitor.post(link_in_mail({"email": "guest@example.com"}), ONE_CLICK)

    [listed] = api.get("/suppressions", expect=200)["items"]
    assert (listed["address"], listed["reason"]) == ("guest@example.com", "unsubscribe")


def test_mandatory_mail_has_no_link(link_in_mail):
    assert link_in_mail(mandatory=True) is None


def test_a_template_gets_the_link(link_in_mail, make_template, smtp_server):
    make_template("news", {"title": "News", "body": "Leave: {{ unsubscribe_url }}"})

    path = link_in_mail(template="news")

    assert path in smtp_server.received[-1].message.get_body(["plain"]).get_content()


def test_a_changed_link_does_nothing(link_in_mail, visitor):
    path = link_in_mail()
    forged = path[:14] + ("B" if path[14] == "A" else "A") + path[15:]

    for wrong in (forged, path[:-4], "/unsubscribe/é"):
        assert visitor.post(wrong, ONE_CLICK).status_code == 404


def test_the_page_saves_choices_and_stops_all(api, link_in_mail, visitor, send):
    api.post("/types", {"code": "orders", "name": "<Orders>"}, expect=201)
    api.post("/topics", {"code": "tips", "public": True}, expect=201)
    path = link_in_mail(type="news")
    assert "&lt;Orders&gt;" in visitor.get(path).text

    visitor.post(path, {"action": "save", "type:orders": "email", "topic": "tips"})
    assert [email_reason(send(type=t)) for t in ("news", "orders")] == ["preference", None]
    assert api.get("/recipients/ada", expect=200)["topics"] == ["tips"]

    visitor.post(path, {"action": "save", "type:orders": "email", "type:news": "email"})
    visitor.post(path, {"action": "stop_all"})
    assert {email_reason(send(type=t)) for t in ("news", "orders", "later")} == {"preference"}

    visitor.post(path, {"action": "resume"})
    assert email_reason(send(type="orders")) is None
