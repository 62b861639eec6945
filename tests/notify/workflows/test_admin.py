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

    assert (
        "1.send.template: This app has no" in submit("add", NOTE, {"send": {"template": "x"}}).text
    )
    assert submit("add", NOTE).status_code == 302
    assert "exists" in submit("add", MAIL).text
    change = f"{Workflow.objects.get().pk}/change"
    assert "0.delay: Give one of" in submit(change, {"delay": {}}).text
    assert submit(change, MINUTE, NOTE).status_code == 302
    stored = api.get("/workflows/flow", expect=200)
    assert (stored["version"], stored["steps"]) == (2, [MINUTE, NOTE])
    assert "Wait for 1 minute" not in editor.get(f"{WORKFLOWS}{change}/?version=1").text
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
    assert "Step 1 was skipped: if data.n != &#x27;&lt;b&gt;&#x27;" in history
    stranger = make_operator(other_app, "editor")
    assert [stranger.get(page).status_code for page in pages] == [302, 302]


def test_runs_are_found_retried_and_cancelled(editor, make_workflow, send, ada, advance, runs):
    make_workflow({"delay": {"until": "data.at"}})
    send(workflow="flow")
    send(workflow="flow", data={"at": "2999-01-01T00:00:00Z"}, cancel_key="order-1")
    advance()
    for query, count in (("q=ada", 2), ("q=order-1", 1), ("workflow=flow&status__exact=failed", 1)):
        assert len(editor.get(f"{RUNS}?{query}").context["cl"].result_list) == count
    for action in ("retry", "cancel"):
        editor.post(RUNS, {"action": action, "_selected_action": [run["id"] for run in runs()]})
    assert [run["status"] for run in runs()] == ["waiting", "cancelled"]


def test_a_broadcast_composed_in_the_admin_starts_runs(
    api, app, editor, make_workflow, ada, fan_out
):
    make_workflow(NOTE)
    form = {"app": app.pk, "scope": "all_active_users", "workflow": "flow", "command_id": "c"}
    form |= {"priority": "normal", "if_late": "send", "inbox": "on"}
    preview = editor.post("/admin/broadcasts/broadcast/add/", form)
    form["confirm"] = preview.context["seal"]
    assert editor.post("/admin/broadcasts/broadcast/add/", form, follow=True).status_code == 200
    fan_out(api.get("/broadcasts", expect=200)["items"][0])
    assert Run.objects.get().recipient == ada
