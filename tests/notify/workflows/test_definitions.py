from datetime import datetime

import pytest

from notify.workflows.steps.waits import Delay
from tests.notify.workflows.steps import MINUTE, NOTE


def test_only_other_steps_make_a_new_version(api, make_workflow):
    created = make_workflow(NOTE | {"if": "data.n"})
    assert (created["status"], created["version"]) == ("active", 1)
    assert created["steps"] == [NOTE | {"if": "data.n"}]
    same = {"name": "Flow", "steps": created["steps"]}
    assert api.patch("/workflows/flow", same, expect=200)["version"] == 1
    assert api.patch("/workflows/flow", {"steps": [MINUTE, NOTE]}, expect=200)["version"] == 2
    versions = api.get("/workflows/flow/versions", expect=200)["items"]
    assert [(each["version"], len(each["steps"])) for each in versions] == [(2, 2), (1, 1)]
    assert make_workflow(NOTE, expect=409)["code"] == "CONFLICT"


@pytest.mark.parametrize(
    ("step", "path", "words"),
    [
        ({}, "steps.1", "one of send, delay, wait, throttle and digest"),
        (NOTE | MINUTE, "steps.1", "one of send, delay, wait, throttle and digest"),
        ({"sleep": 3}, "steps.1.sleep", "Unknown field"),
        ({"send": {"template": "gone"}}, "steps.1.send.template", "no template 'gone'"),
        ({"delay": {}}, "steps.1.delay", "one of seconds, at and until"),
        ({"delay": {"seconds": -1}}, "steps.1.delay.seconds", "greater than"),
        ({"delay": {"at": "25:00"}}, "steps.1.delay.at", "pattern"),
        ({"delay": {"seconds": 1, "offset_seconds": 1}}, "steps.1.delay", "goes with `until`"),
        ({"digest": {"seconds": 1, "weekdays": ["mon"]}}, "steps.1.digest", "goes with `at`"),
        ({"digest": {"seconds": 1, "key": "data.("}}, "steps.1.digest.key", "syntax"),
        (NOTE | {"name": "first"}, "steps.1.name", "Another step"),
        (NOTE | {"name": "b", "if": "steps.b.read"}, "steps.1.if", "(b): No earlier step"),
        (NOTE | {"if": "steps.first.seen"}, "steps.1.if", "no 'seen'"),
    ],
)
def test_a_mistake_is_refused_with_its_step(api, make_workflow, step, path, words):
    error = make_workflow(NOTE | {"name": "first"}, step, expect=400)
    assert words in error["details"][path][0]
    assert error["details"][path][0].startswith("Step 2")
    assert api.get("/workflows", expect=200)["items"] == []


@pytest.mark.parametrize("status", ["draft", "archived"])
def test_only_an_active_workflow_starts(make_workflow, send, ada, status):
    make_workflow(NOTE, status=status)
    assert "No active workflow" in send(workflow="flow", expect=404)["message"]


def test_another_app_sees_and_stops_nothing(other_api, make_workflow, send, ada, runs):
    make_workflow(MINUTE, NOTE)
    send(workflow="flow", cancel_key="k")
    other_api.get("/workflows/flow", expect=404)
    other_api.get(f"/workflow-runs/{runs()[0]['id']}", expect=404)
    other_api.post("/notifications", {"to": "ada", "workflow": "flow"}, expect=404)
    assert other_api.get("/workflow-runs", expect=200)["items"] == []
    other_api.post("/workflow-runs/cancel", {"cancel_key": "k"}, expect=200)
    assert runs()[0]["status"] == "waiting"


@pytest.mark.parametrize(
    ("wait", "start", "ends"),
    [
        # Berlin's clocks go forward on 31 March 2030, and back on 27 October.
        ({"at": "09:00"}, "03-29T12:00", ["03-30T08:00", "03-31T07:00", "04-01T07:00"]),
        ({"at": "09:00"}, "10-25T12:00", ["10-26T07:00", "10-27T08:00", "10-28T08:00"]),
        ({"at": "02:30"}, "03-30T12:00", ["03-31T01:00", "04-01T00:30"]),
        ({"at": "02:30"}, "10-26T12:00", ["10-27T00:30", "10-28T01:30"]),
        ({"at": "00:30", "weekdays": ["mon"]}, "03-24T23:00", ["03-24T23:30", "03-31T22:30"]),
    ],
)
def test_a_local_time_comes_once_a_day_across_clock_changes(wait, start, ends):
    now = datetime.fromisoformat(f"2030-{start}Z")
    for end in ends:
        now = Delay(**wait).ends(now, "Europe/Berlin")
        assert now == datetime.fromisoformat(f"2030-{end}Z")
