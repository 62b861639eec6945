"""A late run of an event does not undo a newer event."""

from django.db.models.functions import Now

from notify.events.incoming.retries import retry_due
from notify.events.models import Event


def publish(api, id, type, **data):
    return api.post("/events", {"id": id, "type": type, "data": data}, expect=202)["status"]


def test_a_retry_sets_only_the_fields_that_no_later_event_has(api):
    names = ("email", "name", "attributes.plan", "attributes.city")
    fields = {name: f"data.{name.rpartition('.')[2]}" for name in names}
    rule = {"code": "r", "event_type": "user", "action": "upsert_recipient", "to": "'ada'"}
    api.post("/rules", rule | {"fields": fields | {"phone": "data.phone"}}, expect=201)
    old = {"email": "old@example.com", "name": "Ada", "plan": "free", "city": "London"}
    assert publish(api, "1", "user", **old, phone="none") == "failed"
    assert publish(api, "2", "user", email="new@example.com", plan="pro") == "processed"
    api.patch("/rules/r", {"fields": fields}, expect=200)

    Event.objects.filter(status="failed").update(next_retry_at=Now())
    retry_due()

    ada = api.get("/recipients/ada", expect=200)
    assert (ada["email"], ada["name"]) == ("new@example.com", "Ada")
    assert ada["attributes"] == {"plan": "pro", "city": "London"}


def test_a_replay_does_not_subscribe_someone_who_has_left_since(api):
    for action in ("subscribe", "unsubscribe"):
        rule = {"code": action, "event_type": action, "action": action}
        api.post("/rules", rule | {"to": "'ada'", "topic": "data.topics"}, expect=201)
    assert publish(api, "1", "subscribe", topics=["news", "offers"]) == "skipped"
    api.put("/recipients/ada", {})
    assert publish(api, "2", "unsubscribe", topics=["offers"]) == "processed"

    api.post("/events/1/replay", expect=200)

    assert api.get("/recipients/ada", expect=200)["topics"] == ["news"]
