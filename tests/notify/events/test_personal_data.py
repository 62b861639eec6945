import json

from django.db.models.functions import Now

from notify.events.models import Event, EventConflict
from notify.events.tasks import retry_failed_events
from outbox.models import Entry


def exported(api, name):
    return json.loads(b"".join(api.get(f"/recipients/{name}/export").streaming_content))


def test_an_export_has_the_events_about_that_person(
    api, other_api, ada, paid, make_recipient, make_rule, publish
):
    make_recipient("bob")
    make_rule(when="data.order > 1")
    publish(id="sent", user="ada", order=2)
    publish(id="not-sent", user="ada", order=1)
    publish(id="bobs", user="bob", order=3)
    publish(id="bobs", user="ada", order=4, expect=409)
    for each in (api, other_api):
        each.post("/events", {"id": "no-rule", "type": "x", "subject": "ada"}, expect=202)

    export = exported(api, "ada")

    assert [event["id"] for event in export["events"]] == ["sent", "not-sent", "no-rule"]
    assert [conflict["data"]["order"] for conflict in export["event_conflicts"]] == [4]
    assert "ada" not in json.dumps(exported(api, "bob")["events"])


def test_erasure_empties_events_and_a_repeat_brings_nobody_back(api, make_rule, publish, subscribe):
    subscribe("notification.sent")
    make_rule("create", action="upsert_recipient", fields={"name": "data.name"})
    make_rule("fails")
    publish(id="e1", user="ada", name="Ada Lovelace")
    publish(id="e1", user="ada", name="Ada King", expect=409)
    api.post("/notifications", {"to": "ada", "content": {"title": "Hi"}}, expect=202)

    api.delete("/recipients/ada", expect=204)

    event = publish(id="e1", user="ada", name="Ada Lovelace", expect=200)
    assert (event["status"], event["reason"], event["data"]) == ("skipped", "erased", {})
    assert "ada" not in str([*Event.objects.values("data", "recipients", "results")]).lower()
    assert not EventConflict.objects.exists()
    assert list(Entry.objects.filter(kind="event").values_list("values")) == [(None,)]
    api.post("/events/e1/replay", expect=422)
    api.get("/recipients/ada", expect=404)


def test_others_still_get_a_failed_event_of_someone_erased(
    api, make_people, make_rule, make_template, publish, titles
):
    make_people(3)
    make_rule()
    publish(id="e1", user=["u0", {"id": "u1", "name": "One"}, "u2"])
    for name in ("u0", "u1"):
        api.delete(f"/recipients/{name}", expect=204)
    make_template("paid", {"title": "Paid"})

    Event.objects.update(next_retry_at=Now())
    retry_failed_events()

    assert api.get("/events/e1", expect=200)["data"] == {"user": ["u2"]}
    assert titles("u2") == ["Paid"]
