"""Saved filters: through the API, broadcasts, rules, manifests and the console."""

import io
import json

import pytest
from django.core.management import call_command
from django.db.models.functions import Now

from core.models import AuditRecord
from notify.broadcasts.fanout import runner
from notify.broadcasts.models import Broadcast
from notify.segments.models import FrozenFilter, Segment

AUDIENCE = {"scope": "segment", "segment": "vip"}
LATER = "2099-01-01T00:00:00Z"


def among(*ids):
    return {"field": "id", "op": "in", "value": list(ids)}


@pytest.fixture(autouse=True)
def vip(api, make_people):
    make_people(4)
    return api.post("/segments", {"code": "vip", "filter": among("u0", "u1")}, expect=201)


def test_a_segment_is_saved_counted_changed_and_deleted(api, other_api, vip):
    assert api.get("/segments", expect=200)["items"] == [vip]
    api.post("/segments", {"code": "vip", "filter": among("u3")}, expect=409)
    assert api.get("/segments/vip/count", expect=200) == {"count": 2}
    api.put("/recipients/u1", {"active": False}, expect=200)
    assert api.get("/segments/vip/count", expect=200) == {"count": 1}
    other_api.get("/segments/vip/count", expect=404)

    assert api.patch("/segments/vip", {"name": "Best"}, expect=200) == vip | {"name": "Best"}
    api.patch("/segments/vip", {"filter": None}, expect=400)
    assert api.delete("/segments/vip").status_code == 204
    api.get("/segments/vip", expect=404)
    assert AuditRecord.objects.filter(action__startswith="segment.").count() == 3


def test_broadcasts_and_dry_runs_reach_it(broadcast, start_broadcast, reached):
    assert start_broadcast(AUDIENCE, 200, dry_run=True)["total_count"] == 2
    assert reached(broadcast(AUDIENCE)) == ["u0", "u1"]
    assert reached(broadcast(AUDIENCE | {"filter": among("u1", "u2")})) == ["u1"]
    assert "No such segment" in str(
        start_broadcast(AUDIENCE | {"segment": "x"}, 400, send_at=LATER)
    )
    assert "needs `segment`" in str(start_broadcast({"scope": "segment"}, 400))


def test_a_broadcast_follows_edits_until_it_starts(api, start_broadcast, fan_out, reached):
    job = start_broadcast(AUDIENCE, send_at=LATER, batch_size=1)
    assert f"broadcasts: {job['id']}" in str(api.delete("/segments/vip", expect=409))
    api.patch("/segments/vip", {"filter": among("u1", "u3")}, expect=200)
    Broadcast.objects.update(due_at=Now())
    fan_out(job, batches=1)

    api.patch("/segments/vip", {"filter": among("u2")}, expect=200)
    assert api.delete("/segments/vip").status_code == 204
    runner._pager.cache_clear()  # As in another worker.
    assert fan_out(job)["status"] == "completed"
    assert reached(job) == ["u1", "u3"]


def test_a_rule_sends_to_it_and_keeps_it(api, fan_out, reached):
    template = {"code": "t", "status": "active", "locales": {"en": {"title": "Hi"}}}
    api.post("/templates", template, expect=201)
    rule = {"code": "r", "event_type": "sale", "audience": AUDIENCE, "template": "t"}
    api.post("/rules", rule | {"audience": AUDIENCE | {"segment": "x"}}, expect=400)
    api.post("/rules", rule, expect=201)
    api.post("/events", {"id": "1", "type": "sale", "data": {}})
    assert reached(fan_out({"id": Broadcast.objects.get().pk})) == ["u0", "u1"]
    assert "rules: r" in str(api.delete("/segments/vip", expect=409))


def test_erasure_takes_a_person_out_of_filters(api, broadcast):
    broadcast(AUDIENCE)
    api.delete("/recipients/u0")
    for row in (Segment.objects.get(), FrozenFilter.objects.get()):
        assert "u0" not in row.filter["value"]
        assert "u1" in row.filter["value"]


def test_an_export_applies_to_another_app(app, other_app, other_api, tmp_path):
    call_command("export", "--app", app.code, stdout=(exported := io.StringIO()))
    (file := tmp_path / "notify.yaml").write_text(exported.getvalue())
    call_command("apply", file, "--app", other_app.code, stdout=io.StringIO())
    assert other_api.get("/segments/vip", expect=200)["filter"] == among("u0", "u1")


def test_the_console_saves_counts_and_guards(app, admin_client, make_operator, start_broadcast):
    pages = "/admin/segments/segment"
    form = {"app": app.pk, "code": "new", "filter": json.dumps(among("u0", "u1", "u2"))}
    assert admin_client.post(f"{pages}/add/", form).status_code == 302
    assert "exists already" in admin_client.post(f"{pages}/add/", form).text
    page = f"{pages}/{Segment.objects.get(code='new').pk}"
    assert "3 people match now." in make_operator(app, "viewer").get(f"{page}/change/").text
    senseless = json.dumps({"field": "shoe", "op": "exists"})
    assert "is not a field" in admin_client.post(f"{page}/change/", {"filter": senseless}).text

    start_broadcast(AUDIENCE | {"segment": "new"}, send_at=LATER)
    assert "It is still in use" in admin_client.post(f"{page}/delete/", {"post": "yes"}).text
    admin_client.post(f"{pages}/{Segment.objects.get(code='vip').pk}/delete/", {"post": "yes"})
    assert [segment.code for segment in Segment.objects.all()] == ["new"]
