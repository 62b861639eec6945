from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from core.models import IdempotencyKey, Notification
from core.tasks import forget_old_keys
from inbox.models import InboxMessage

KEY = {"Idempotency-Key": "order-17"}


def race(calls):
    def run(call):
        try:
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_a_repeat_answers_with_the_first_result(send, ada, mailbox, deliver):
    first = send(headers=KEY, metadata={"a": 1, "b": 2})
    deliver()

    assert send(["ada"], headers=KEY, metadata={"b": 2, "a": 1}, inbox=True, expect=200) == first
    assert Notification.objects.count() == 1


def test_the_same_key_with_another_body_conflicts(send, ada):
    send(headers=KEY)

    assert send(headers=KEY, priority="high", expect=409)["code"] == "REQUEST_CONFLICT"


def test_keys_are_per_app(send, ada, other_api):
    send(headers=KEY)

    other_api.post(
        "/notifications", {"to": "x", "content": {"title": "x"}}, headers=KEY, expect=202
    )


def test_a_refused_request_does_not_use_up_its_key(send, ada):
    send(headers=KEY, template="missing", expect=404)

    send(headers=KEY)


def test_a_key_holds_none_of_the_words_and_is_forgotten_after_seven_days(send, ada):
    send(headers=KEY, content={"title": "Private words"})
    assert "Private" not in str(IdempotencyKey.objects.values().get())
    IdempotencyKey.objects.update(expires_at=F("expires_at") - timedelta(days=7, seconds=1))

    send(headers=KEY, priority="high")
    IdempotencyKey.objects.update(expires_at=F("expires_at") - timedelta(days=8))
    forget_old_keys()
    assert not IdempotencyKey.objects.exists()


def test_a_batch_takes_a_key(api, ada):
    batch = {"items": [{"to": "ada", "content": {"title": "x"}}, {"bad": True}]}

    first = api.post("/notifications/batch", batch, headers=KEY, expect=202)

    assert api.post("/notifications/batch", batch, headers=KEY, expect=200) == first


def test_an_event_reaches_each_person_once(send, ada):
    first = send(event_id="e1")

    assert send(event_id="e1", expect=200)["id"] == first["id"]
    wider = send(["ada", {"id": "bob"}], event_id="e1")
    assert wider["skipped"] == [{"recipient": "ada", "reason": "duplicate"}]
    send(event_id="e1", producer="billing")
    assert InboxMessage.objects.count() == 3


def test_an_event_with_other_content_conflicts_and_takes_no_key(send, ada):
    send(event_id="e1")

    error = send(["ada", {"id": "bob"}], event_id="e1", content={"title": "Other"}, expect=409)

    assert error["code"] == "PRODUCER_EVENT_CONFLICT"
    assert send({"id": "bob"}, event_id="e1")["counts"]["inbox"] == 1


def test_an_event_stays_known_after_its_notification_is_removed(send, ada):
    first = send(event_id="e1", channels=["in_app"])
    InboxMessage.objects.all().delete()
    Notification.objects.all().delete()

    assert send(event_id="e1", channels=["in_app"], expect=200)["id"] == first["id"]


def test_events_are_settled_in_order_within_a_batch(api, send, ada):
    def item(to, title):
        return {"to": to, "content": {"title": title}, "event_id": "e1"}

    bob = {"id": "bob"}
    items = [item("ada", "A"), item("ada", "A"), item(bob, "A"), item(["ada", {"id": "cy"}], "B")]

    result = api.post("/notifications/batch", {"items": items}, expect=202)

    assert result["ids"][0] == result["ids"][1] != result["ids"][2]
    assert [(f["index"], f["code"]) for f in result["failed"]] == [(3, "PRODUCER_EVENT_CONFLICT")]
    send({"id": "cy"}, event_id="e1", content={"title": "C"})


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("fields", "headers"), [({}, KEY), ({"event_id": "e1"}, None)])
def test_twenty_racing_twins_send_once(app, api_for, fields, headers):
    body = {"to": [{"id": "b"}, {"id": "a"}], "content": {"title": "Once"}, **fields}
    clients = [api_for(app) for _ in range(20)]
    connection.close()

    answers = race([lambda c=c: c.post("/notifications", body, headers=headers) for c in clients])

    assert sorted(answer.status_code for answer in answers) == [200] * 19 + [202]
    assert len({answer.json()["id"] for answer in answers}) == 1
    assert InboxMessage.objects.count() == 2


@pytest.mark.django_db(transaction=True)
def test_sends_that_name_people_in_opposite_orders_do_not_deadlock(app, api_for):
    def call(number):
        people = [{"id": f"p{n}", "name": f"Name {number}"} for n in range(50)]
        body = {"to": people[:: 1 if number % 2 else -1], "content": {"title": "x"}}
        client = api_for(app)
        return lambda: client.post("/notifications", body).status_code

    assert race([call(number) for number in range(8)]) == [202] * 8


@pytest.mark.django_db(transaction=True)
def test_the_hourly_limit_holds_under_concurrent_sends(app, api_for, make_recipient, mailbox):
    limited = {"types": {"*": {"frequency_limit": 3}}}
    make_recipient("ada", email="ada@example.com", preferences=limited)
    clients = [api_for(app) for _ in range(12)]

    body = {"to": "ada", "content": {"title": "x"}}
    answers = race([lambda c=c: c.post("/notifications", body, expect=202) for c in clients])

    reasons = [answer["entries"][0]["reason"] for answer in answers]
    assert (reasons.count(None), reasons.count("frequency_limit")) == (3, 9)
