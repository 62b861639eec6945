"""A send's payload goes to its webhooks, and a sent webhook can be replayed."""

import json

import pytest

from channels.models import CapturedMessage
from core.models import IdempotencyKey, Notification
from inbox.models import InboxMessage
from notify.broadcasts.fanout.runner import run_next_batch
from tests.fixtures.receivers import Answer
from tests.notify.webhooks.customers import verifies
from tests.outbox.steps import claim


def exported(api):
    return json.loads(api.get("/recipients/acme/export").getvalue())


def test_a_payload_alone_is_a_send(api, give_url, post, deliver, receiver):
    give_url()
    entry = post(tenant="t1", data={"internal": "margin"})
    deliver()

    assert receiver.received[0].json["data"] == {
        "notification_id": str(entry.notification_id),
        "recipient": "acme",
        "tenant": "t1",
        "content": {},
        "metadata": {},
        "payload": {"invoice": 7},
    }
    assert not InboxMessage.objects.exists()
    shown = api.get(f"/notifications/{entry.notification_id}", expect=200)
    assert shown["payload"] == {"invoice": 7}


def test_beside_content_it_goes_to_the_webhook_alone(api, give_url, post, deliver):
    give_url()
    api.patch("/app", {"delivery": "capture"}, expect=200)
    api.put("/recipients/acme", {"email": "ops@example.com"}, expect=200)
    post(content={"title": "Paid"}, channels=["webhook", "email"])
    deliver()

    captured = dict(CapturedMessage.objects.values_list("channel", "content"))
    assert captured["webhook"] == {"title": "Paid", "payload": {"invoice": 7}}
    assert "payload" not in captured["email"]
    assert "whsec_" not in str(list(CapturedMessage.objects.values()))
    assert InboxMessage.objects.count() == 1


def test_a_broadcast_may_be_a_payload_alone(api, give_url, deliver, receiver):
    give_url()
    body = {"audience": {"scope": "all_active_users"}, "channels": ["webhook"], "payload": {"v": 2}}
    api.post("/broadcasts", body, expect=202)
    while run_next_batch():
        pass
    deliver()

    assert receiver.received[0].json["data"]["payload"] == {"v": 2}
    assert not InboxMessage.objects.exists()


def test_an_idempotency_key_keeps_no_payload(api, give_url):
    give_url()
    body = {"to": "acme", "channels": ["webhook"], "payload": {"invoice": 7}}

    first, again = (
        api.post("/notifications", body, headers={"Idempotency-Key": "k"}) for _ in "12"
    )

    assert first.json() == again.json()
    assert "invoice" not in str(IdempotencyKey.objects.values().get())


def test_other_channels_still_need_content(api, give_url):
    give_url()
    body = {"to": "acme", "payload": {}, "channels": ["webhook", "email"]}

    assert "content" in api.post("/notifications", body, expect=400)["details"]


def test_a_payload_counts_in_the_claims_budget(give_url, post):
    give_url()
    post(payload={"text": "x" * 200_000})

    assert claim()[0].weight > 200_000


def test_a_sensitive_payload_is_never_shown_and_then_erased(api, give_url, post, deliver, receiver):
    give_url()
    entry = post(sensitive=True)
    assert api.get(f"/notifications/{entry.notification_id}", expect=200)["payload"] is None
    assert "invoice" not in str(exported(api))

    deliver()

    assert receiver.received[0].json["data"]["payload"] == {"invoice": 7}
    assert Notification.objects.get().payload is None
    assert "erased" in str(api.post(f"/outbox/entries/{entry.pk}/replay", expect=409))


def test_a_payload_is_exported_and_erased_with_its_person(api, give_url, post, deliver):
    give_url()
    post()
    deliver()

    export = exported(api)
    api.delete("/recipients/acme", expect=204)

    assert export["entries"][0]["payload"] == {"invoice": 7}
    assert not Notification.objects.get().payload


@pytest.fixture
def sent(give_url, post, deliver):
    give_url()
    entry = post()
    deliver()
    entry.refresh_from_db()
    return entry


def test_a_replay_is_the_same_webhook_and_counts_once(api, sent, give_url, deliver, receiver):
    before = api.get("/outbox/stats", expect=200)

    api.post(f"/outbox/entries/{sent.pk}/replay", expect=200)
    deliver()

    first, second = receiver.received
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert verifies(give_url()["secret"], second)
    shown = api.get(f"/outbox/entries/{sent.pk}", expect=200)
    assert (shown["status"], len(shown["attempts"])) == ("sent", 2)
    assert api.get("/outbox/stats", expect=200) == before
    steps = api.get(f"/notifications/{sent.notification_id}/explain", expect=200)["steps"]
    assert [step["event"] for step in steps][-3:] == ["attempt", "sent", "attempt"]


def test_a_replay_that_fails_is_retried(api, sent, deliver, receiver, pass_time):
    receiver.script(Answer(503))
    assert api.post("/outbox/entries/replay", {"all": True}, expect=200)["replayed"] == 1
    deliver()
    assert "it is failed" in str(api.post(f"/outbox/entries/{sent.pk}/replay", expect=409))

    pass_time(70)
    deliver()

    assert len(receiver.received) == 3


def test_the_console_replays(app, sent, make_operator, deliver, receiver):
    editor, page = make_operator(app, "editor"), f"/admin/outbox/entry/{sent.pk}"
    assert 'value="replay"' in editor.get(f"{page}/change/").text

    editor.post(f"{page}/repair/", {"verb": "replay", "version": sent.version, "confirmed": "yes"})
    deliver()

    assert len(receiver.received) == 2


def test_what_an_erased_person_got_is_not_replayed(api, give_url, post, deliver):
    give_url("globex"), give_url("acme")
    entry = post(["globex", "acme"])
    deliver()
    api.delete(f"/recipients/{entry.recipient.external_id}", expect=204)

    refusal = api.post(f"/outbox/entries/{entry.pk}/replay", expect=409)

    assert "recipient was erased" in str(refusal)


def test_a_mail_is_not_replayed(api, send, ada, make_account, smtp_server, deliver):
    make_account("smtp", smtp_server.config)
    [entry] = send()["entries"]
    deliver()

    assert "only a webhook" in str(api.post(f"/outbox/entries/{entry['id']}/replay", expect=409))
