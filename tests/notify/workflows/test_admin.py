import json

import pytest

from notify.workflows.models import Run, Workflow
from tests.notify.workflows.steps import MAIL, MINUTE, NOTE

WORKFLOWS, RUNS = "/admin/workflows/workflow/", "/admin/workflows/run/"


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


def test_an_editor_creates_and_edits_a_workflow(api, app, editor, make_workflow):
    def submit(path, *steps):
        form = {"app": app.pk, "code": "flow", "status": "active", "steps": json.dumps(steps)}
        return editor.post(f"{WORKFLOWS}{path}/", form)

    assert "Step 2: This app has no" in submit("add", NOTE, {"send": {"template": "x"}}).text
    assert submit("add", NOTE).status_code == 302
    assert "exists" in submit("add", MAIL).text
    change = f"{Workflow.objects.get().pk}/change"
    assert "Add a step" in submit(change).text
    assert submit(change, MINUTE, NOTE).status_code == 302
    stored = api.get("/workflows/flow", expect=200)
    assert (stored["version"], stored["steps"]) == (2, [MINUTE, NOTE])
    assert "Wait for 1 minute" not in editor.get(f"{WORKFLOWS}{change}/?version=1").text
    # The page of an earlier version has no builder, and posts no steps.
    editor.post(f"{WORKFLOWS}{change}/?version=1", {"name": "New", "status": "draft"})
    stored = api.get("/workflows/flow", expect=200)
    assert (stored["name"], stored["steps"]) == ("New", [MINUTE, NOTE])
    editor.post(f"{WORKFLOWS}{Workflow.objects.get().pk}/delete/", {"post": "yes"})
    api.get("/workflows/flow", expect=404)


def test_the_diagram_counts_each_step_and_a_run_shows_its_history(
    other_app, make_operator, editor, make_workflow, send, advance
):
    make_workflow(NOTE | {"if": "data.n != '<b>'"}, MINUTE, {"digest": {"at": "09:00"}}, MAIL)
    send([{"id": "a"}, {"id": "b"}], workflow="flow", data={"n": 1})
    send("a", workflow="flow", data={"n": "<b>"})
    advance()
    pages = [
        f"{WORKFLOWS}{Workflow.objects.get().pk}/change/",
        f"{RUNS}{Run.objects.latest('pk').pk}/change/",
    ]
    diagram, history = (editor.get(page).text for page in pages)
    for words in ("<b>2</b> sent", "<b>1</b> skipped", "<b>3</b> here now", "until 09:00"):
        assert words in diagram
    assert "Step 1 was skipped: it is taken only if n in the data is not &lt;b&gt;." in history
    stranger = make_operator(other_app, "editor")
    assert [stranger.get(page).status_code for page in pages] == [302, 302]


def test_runs_are_found_retried_and_cancelled(editor, make_workflow, send, ada, advance, runs):
    make_workflow({"delay": {"until": "data.at"}})
    send(workflow="flow")
    send(workflow="flow", data={"at": "2999-01-01T00:00:00Z"}, cancel_key="order-1")
    advance()
    for query, count in (("q=ada", 2), ("q=order-1", 1), ("workflow=flow&status__exact=failed", 1)):
        assert len(editor.get(f"{RUNS}?{query}").context["cl"].result_list) == count
    for action, asks, tells in (
        ("retry", "flow v1, Step 1: 1", "Runs retried: 1."),
        ("cancel", "Cancel keys: order-1", "Runs cancelled: 1."),
    ):
        before = runs()
        form = {"action": action, "_selected_action": [run["id"] for run in before]}
        assert asks in editor.post(RUNS, form).text
        assert runs() == before
        assert tells in editor.post(RUNS, form | {"confirmed": "yes"}, follow=True).text
    assert [run["status"] for run in runs()] == ["waiting", "cancelled"]


def test_a_runs_page_offers_what_applies_and_asks_first(
    app, editor, make_operator, make_workflow, send, ada, advance, runs
):
    make_workflow({"delay": {"until": "data.at"}})
    send(workflow="flow")
    for _ in range(2):
        send(workflow="flow", data={"at": "2999-01-01T00:00:00Z"}, cancel_key="order-1")
    advance()
    assert (
        "2 runs are under way" in editor.get(f"{WORKFLOWS}{Workflow.objects.get().pk}/delete/").text
    )
    failed, waiting, _other = (f"{RUNS}{run['id']}/" for run in runs())
    assert f"{failed}retry/" in editor.get(f"{failed}change/").text
    assert f"{waiting}retry/" not in editor.get(f"{waiting}change/").text
    assert "that you did not select: 2" in editor.get(f"{waiting}cancel/").text
    yes = {"confirmed": "yes"}
    assert make_operator(app, "viewer").post(f"{waiting}cancel/", yes).status_code == 403
    assert [run["status"] for run in runs()] == ["failed", "waiting", "waiting"]
    assert "Runs cancelled: 2." in editor.post(f"{waiting}cancel/", yes, follow=True).text
    assert "Runs retried: 1." in editor.post(f"{failed}retry/", yes, follow=True).text


def test_a_step_has_one_number_everywhere(api, editor, make_workflow, send, ada, advance, runs):
    refused = make_workflow(NOTE, {"name": "b", "delay": {"until": "("}}, expect=400)
    assert "Step 2 (b): " in refused["message"]
    make_workflow(NOTE, {"name": "b", "delay": {"until": "data.at"}})
    sent = send(workflow="flow")
    advance()
    (run,) = runs()
    assert (run["step_number"], run["error"][:11]) == (2, "Step 2 (b):")
    assert [item["step_number"] for item in run["history"]] == [1, 2]
    counts = api.get("/workflows/flow/versions", expect=200)["items"][0]["counts"]
    assert [each["step_number"] for each in counts if each["failed"]] == [2]
    told = api.get(f"/notifications/{sent['id']}/explain", expect=200)["steps"]
    assert any(line["detail"].startswith("Step 2 (b) failed") for line in told)
    page = editor.get(f"{RUNS}{run['id']}/change/").text
    assert "2. Wait until" in page
    assert "Step 2 (b) failed" in page
    assert "2 / 2" in editor.get(RUNS).text


def test_a_broadcast_composed_in_the_admin_starts_runs(compose, make_workflow, ada, fan_out):
    make_workflow(NOTE)
    fan_out(compose().send(scope="all_active_users", kind="workflow", workflow="flow"))
    assert Run.objects.get().recipient == ada
