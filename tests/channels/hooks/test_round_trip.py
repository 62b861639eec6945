"""From the outbox to a provider, and back through its hook."""

from urllib.parse import urlencode, urlsplit

import pytest

from channels.providers.sms.twilio.callbacks import signature
from tests.fixtures.receivers import Answer

PHONE = "+14155550123"


@pytest.fixture
def entry_of(api):
    def read(notification):
        [listed] = api.get("/outbox/entries", notification_id=notification["id"], expect=200)[
            "items"
        ]
        return api.get(f"/outbox/entries/{listed['id']}", expect=200)

    return read


@pytest.fixture
def twilio(make_account, receiver):
    receiver.respond = lambda request: Answer(201, {"sid": "SM1", "status": "queued"})
    keys = {"account_sid": "AC1", "auth_token": "the-token"}
    return make_account("twilio", keys | {"from": "Shop", "base_url": receiver.url})


@pytest.fixture
def call_back(twilio, call_hook):
    def call(url, **form):
        headers = {"X-Twilio-Signature": signature("the-token", url, form.items())}
        response = call_hook(twilio, urlencode(form).encode(), headers, urlsplit(url).query)
        assert response.status_code == 200

    return call


@pytest.fixture
def text(api, deliver):
    def send():
        body = {"to": {"phone": PHONE}, "content": {"body": "Hi"}, "channels": ["sms"]}
        notification = api.post("/notifications", body | {"mandatory": True}, expect=202)
        deliver()
        return notification

    return send


def test_a_callback_settles_a_send_whose_answer_was_lost(call_back, text, receiver, entry_of):
    receiver.script(Answer(hang_up=True))
    notification = text()
    assert entry_of(notification)["status"] == "sent_unconfirmed"

    for status in ("delivered", "sent", "delivered"):
        call_back(
            receiver.received[0].form["StatusCallback"], MessageSid="SM1", MessageStatus=status
        )

    entry = entry_of(notification)
    assert (entry["status"], entry["channel_msg_id"]) == ("delivered", "SM1")


def test_stop_holds_even_a_mandatory_text_until_start(twilio, call_back, text, entry_of):
    call_back(twilio.hook_url, MessageSid="SM8", SmsStatus="received", From=PHONE, Body="STOP")
    assert entry_of(text())["reason"] == "suppression_list"

    call_back(twilio.hook_url, MessageSid="SM9", SmsStatus="received", From=PHONE, Body="START")
    assert entry_of(text())["status"] == "sent"


def test_a_text_that_was_cut_off_goes_on_where_it_stopped(
    api, make_account, receiver, deliver, pass_time, entry_of
):
    make_account("wecom", {"url": f"{receiver.url}/send?key=robot-key"})
    taken = Answer(200, {"errcode": 0})
    receiver.respond = lambda request: taken
    receiver.script(taken, Answer(200, {"errcode": -1, "errmsg": "busy"}))
    card = {"text": "".join(f"{n:04} " for n in range(1000))}
    body = {"to": {"account": "wecom"}, "content": {"body": "Hi", "card": card}}
    notification = api.post("/notifications", body, expect=202)

    deliver()
    entry = entry_of(notification)
    assert (entry["status"], entry["stream_aborted_at_chunk"]) == ("failed", 1)

    pass_time(120)
    deliver()
    entry = entry_of(notification)
    assert (entry["status"], entry["degraded_reason"]) == ("sent", "card_as_text")
    assert [part["success"] for part in entry["parts"]] == [True] * 3
    first, refused, *rest = [request.json["text"]["content"] for request in receiver.received]
    assert refused == rest[0]
    assert "".join([first, *rest]) == card["text"]
