"""What is in use is not deleted unawares, by the API or in the console."""

import pytest

from core.models import Tenant
from notify.preferences.models import NotificationType, Topic
from notify.segments.models import Segment
from notify.workflows.models import Workflow
from tests.fixtures.broadcasts import EVERYONE

LATER = "2099-01-01T00:00:00Z"
IN_NEWS = {"field": "topics", "op": "eq", "value": "news"}


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


@pytest.fixture
def news(api):
    api.post("/topics", {"code": "news"}, expect=201)
    return Topic.objects.get()


def refusal(editor, row):
    """The page that asks, after both ways of deleting were tried."""
    pages = f"/admin/{row._meta.app_label}/{row._meta.model_name}/"
    chosen = {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"}
    texts = [editor.post(pages, chosen).text, editor.post(f"{pages}{row.pk}/delete/", chosen).text]
    assert all("It is still in use" in text for text in texts)
    assert type(row).objects.filter(pk=row.pk).exists()
    return texts[1]


def test_a_topic_stays_until_its_scheduled_broadcast_is_cancelled(
    api, editor, news, start_broadcast
):
    job = start_broadcast({"scope": "topic", "topic": "news"}, send_at=LATER, name="<b>Spring")
    start_broadcast({"scope": "region", "region": "news"}, send_at=LATER)

    assert api.delete("/topics/news", expect=409)["details"] == {"broadcasts": [job["id"]]}
    assert "&lt;b&gt;Spring</a> (Scheduled)" in refusal(editor, news)
    api.post(f"/broadcasts/{job['id']}/cancel", expect=200)
    page = editor.get(f"/admin/preferences/topic/{news.pk}/delete/")
    assert "news, with its subscribers: 0" in page.text
    api.delete("/topics/news", expect=204)


def test_rules_and_segments_hold_a_topic_only_if_they_name_it(api, news, make_rule):
    make_rule("plain", topic="'news'")
    make_rule("choice", topic="['a', 'b'] if data.vip else 'news'")
    make_rule("audience", audience={"scope": "filter", "filter": {"not": IN_NEWS}})
    make_rule("computed", topic="'news' ~ data.id")
    make_rule("compared", topic="'a' if data.kind == 'news' else data['news']")
    api.post("/segments", {"code": "readers", "filter": {"or": [IN_NEWS]}}, expect=201)

    used_by = api.delete("/topics/news", expect=409)["details"]

    assert used_by == {"rules": ["audience", "choice", "plain"], "segments": ["readers"]}


def test_a_segment_in_use_stays(api, editor, news, make_rule):
    api.post("/segments", {"code": "readers", "filter": IN_NEWS}, expect=201)
    make_rule("weekly", audience="{'scope': 'segment', 'segment': 'readers'}")

    assert "weekly</a>" in refusal(editor, Segment.objects.get())


def test_a_type_in_use_stays(api, editor, make_rule, make_template, make_workflow, start_broadcast):
    for code in ("bills", "unused"):
        api.post("/types", {"code": code}, expect=201)
    make_template("bill", type="bills")
    make_workflow({"send": {"template": "bill"}})
    make_rule(type="bills")
    job = start_broadcast(type="bills", send_at=LATER)

    assert api.delete("/types/bills", expect=409)["details"] == {
        "rules": ["paid"],
        "broadcasts": [job["id"]],
        "templates": ["bill"],
        "workflows": ["flow"],
    }
    assert "Workflow: " in refusal(editor, NotificationType.objects.get(code="bills"))
    api.delete("/types/unused", expect=204)


def test_deleting_a_tenant_tells_what_it_stops(
    api, editor, ada, make_rule, make_workflow, start_broadcast
):
    job = start_broadcast(tenant="acme", send_at=LATER, name="Renewals")
    make_workflow({"delay": {"seconds": 3600}}, {"send": {"template": "note"}})
    api.post("/notifications", {"to": "ada", "workflow": "flow", "tenant": "acme"}, expect=202)
    make_rule(tenant="'acme'")
    tenant = Tenant.objects.get()

    assert api.delete("/tenants/acme", expect=409)["details"] == {"rules": ["paid"]}
    refusal(editor, tenant)
    api.delete("/rules/paid", expect=204)
    page = editor.get(f"/admin/core/tenant/{tenant.pk}/delete/").text
    assert "Renewals</a> (Scheduled)" in page
    assert "workflow flow in acme are stopped" in page
    told = api.delete("/tenants/acme", expect=200)
    assert told == {"stopped_broadcasts": [job["id"]], "stopped_workflows": ["flow"]}


def test_a_workflow_in_use_stays(api, editor, make_rule, make_workflow):
    make_workflow({"delay": {"seconds": 60}}, {"send": {"template": "note"}})
    make_rule("starts", workflow="flow")
    make_rule("other")
    body = {"workflow": "flow", "audience": EVERYONE, "send_at": LATER}
    job = api.post("/broadcasts", body, expect=202)

    used_by = api.delete("/workflows/flow", expect=409)["details"]

    assert used_by == {"rules": ["starts"], "broadcasts": [job["id"]]}
    assert "starts</a>" in refusal(editor, Workflow.objects.get())
    api.delete("/rules/starts", expect=204)
    api.post(f"/broadcasts/{job['id']}/cancel", expect=200)
    editor.post(f"/admin/workflows/workflow/{Workflow.objects.get().pk}/delete/", {"post": "yes"})
    assert not Workflow.objects.exists()
