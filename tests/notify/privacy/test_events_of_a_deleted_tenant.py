"""An event from before a tenant's deletion does not make the tenant again."""

from django.db.models.functions import Now

from notify.events.incoming.retries import retry_due
from notify.events.models import Event


def test_neither_a_retry_nor_a_replay_brings_it_back(api, ada):
    def publish(id):
        return api.post("/events", {"id": id, "type": "paid", "data": {"shop": "acme"}}, expect=202)

    api.post("/templates", {"code": "hi", "locales": {"en": {"title": "Hi"}}}, expect=201)
    rule = {"code": "r", "event_type": "paid", "to": "'ada'", "template": "hi"}
    api.post("/rules", rule | {"tenant": "data.shop"}, expect=201)
    api.put("/tenants/acme", {"name": "Acme"})
    assert publish("1")["status"] == "failed"  # The template is a draft.
    api.delete("/tenants/acme", expect=204)
    api.post("/templates/hi/publish", expect=200)

    Event.objects.update(next_retry_at=Now())
    retry_due()

    assert api.get("/events/1", expect=200)["reason"] == "erased"
    assert api.post("/events/1/replay", expect=200)["reason"] == "erased"
    api.get("/tenants/acme", expect=404)
    assert publish("2")["status"] == "processed"
