"""A condition that names nothing known is refused when it is saved."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from notify.workflows.models import Version, Workflow
from tests.notify.workflows.steps import GATHER, LISTED, NOTE

FIRST = NOTE | {"name": "first-note"}


def test_unknown_names_are_refused(make_workflow):
    refused = {
        "unread": "Nothing is named 'unread'",
        "n > 1 and not urgnt.flag": "Nothing is named 'urgnt'",
        "event": "Nothing is named 'event'",  # A loop's variable in a template.
        "event_count > 1": "only after a digest",
        "steps['first'].read": "No earlier step is named 'first'",
        "steps['first-note'].seen": "no 'seen'",
        'steps["first-note"]["arrived"]': "no 'arrived'",
        "recipient.plan == 'pro'": "A recipient has no 'plan'",
        "tenant.plan": "A tenant has no 'plan'",
    }
    for condition, words in refused.items():
        answer = make_workflow(FIRST, NOTE | {"if": condition}, GATHER, LISTED, expect=400)
        assert words in json.dumps(answer), condition
        assert "steps.1.if" in json.dumps(answer)


def test_known_names_are_accepted(make_workflow, make_template):
    make_template("declares", variables=["order.id"], status="draft")
    wait = {"name": "reply", "wait": {"event": "replied", "key": "data.n", "seconds": 5}}
    conditions = [
        "n is defined and n is not none or true",
        "order.id in ['unread', 2] and name.startswith('a')",
        "urgent | default(false) and data.anything",
        "events | map(attribute='n') | list | length > 1 if unread_events else event_count",
        "not steps['first-note'].read and steps.reply.arrived",
        "recipient.attributes.plan == tenant.attributes.plan and range(2)",
    ]
    last = {"send": {"template": "declares"}}
    steps = [FIRST, wait, GATHER, *(last | {"if": each} for each in conditions)]
    assert make_workflow(*steps, variables=["urgent"])["variables"] == ["urgent"]


def test_a_declared_variable_decides_and_cannot_be_dropped(
    api, make_workflow, send, ada, advance, shown_to
):
    make_workflow(NOTE | {"if": "urgent"}, variables=["urgent"])
    send(workflow="flow", data={"n": 1, "urgent": True})
    send(workflow="flow", data={"n": 2})
    advance()
    assert shown_to() == ["Note 1"]
    api.patch("/workflows/flow", {"variables": []}, expect=400)
    assert api.patch("/workflows/flow", {"name": "New"}, expect=200)["variables"] == ["urgent"]


def test_a_stored_workflow_keeps_running(api, make_workflow, send, ada, advance, shown_to):
    make_workflow(NOTE)
    steps = [NOTE | {"if": "urgent"}]
    for model in (Workflow, Version):
        model.objects.update(steps=steps)
    api.patch("/workflows/flow", {"name": "New", "steps": steps}, expect=200)
    send(workflow="flow", data={"n": 1, "urgent": True})
    advance()
    assert shown_to() == ["Note 1"]


def test_apply_and_the_console_check_too(app, api, make_workflow, make_operator, tmp_path):
    workflow, path = {"code": "flow", "steps": [NOTE | {"if": "urgent"}]}, tmp_path / "app.yaml"
    form = {
        "app": app.pk,
        "code": "typed",
        "status": "active",
        "steps": json.dumps(workflow["steps"]),
    }
    editor, page = make_operator(app, "editor"), "/admin/workflows/workflow/add/"
    assert "Nothing is named" in editor.post(page, form).text
    assert editor.post(page, form | {"variables": ["urgent"]}).status_code == 302

    def apply(**fields):
        path.write_text(json.dumps({"workflows": [workflow | fields]}))
        call_command("apply", str(path), app=app.code, stdout=io.StringIO())

    with pytest.raises(CommandError, match="Nothing is named 'urgent'"):
        apply()
    apply(variables=["urgent"])
    call_command("export", app=app.code, stdout=(exported := io.StringIO()))
    assert exported.getvalue().count("- urgent") + exported.getvalue().count("[urgent]") == 2
