"""The builder's forms and recipes, without a browser."""

import json
import re

import pytest

from core.rendering import holds
from notify.preferences.types import DEFAULT_TYPE
from notify.templates.models import Template
from notify.workflows.admin.conditions import Comparison, as_comparison
from notify.workflows.admin.recipes import RECIPES
from notify.workflows.admin.step_kinds import FORMS
from notify.workflows.models import Workflow
from notify.workflows.steps.schema import KINDS, MAX_STEPS
from outbox.models import Entry
from tests.notify.workflows.builder import WORKFLOWS, BuilderPage, Inputs
from tests.notify.workflows.steps import MAIL, MINUTE, NOTE

PLACE = {"account": "chat", "address": "C1", "kind": "group", "thread": "t"}
FROM_THE_API = [
    {"name": "in-box", "send": {"template": "note", "channels": ["sms", "in_app", "sms"]}},
    {"if": "not steps['in-box'].read", "send": {"template": "note"}},
    {"if": 'steps["in-box"].failed', "send": {"template": "note", "to": PLACE}},
    {"send": {"template": "note", "to": {"channel": "chat", "address_from": "data.a or 'b'"}}},
    {"if": "data.n  >=  3\n  and data.m ", "delay": {"seconds": 0}},
    {"if": "data.n == 17", "delay": {"seconds": 3661}},
    {"if": "data.n != '<b>'", "delay": {"at": "09:05", "weekdays": ["sun", "mon"]}},
    {"if": "urgent", "delay": {"until": " data.at", "offset_seconds": 0}},
    {"if": "data.a == 'x' or data.b == 'y'", "delay": {"until": "at", "offset_seconds": -90}},
    {"wait": {"event": "a.*", "key": "recipient.id", "event_key": "subject", "seconds": 5}},
    {"wait": {"event": "b", "key": "[data.a,\n data.b]", "seconds": 0}},
    {"throttle": {"seconds": 86400, "count": 2, "key": 'data["first name"]'}},
    {"digest": {"seconds": 60, "sliding": False, "leading": False, "preference": False}},
    {"digest": {"seconds": 1, "leading": True}},
    {"digest": {"seconds": 60, "sliding": True, "max_seconds": 61, "max_count": 5, "key": "k"}},
    {"if": "event_count > 1", "digest": {"at": "00:00", "preference": DEFAULT_TYPE}},
]


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


def test_each_kind_of_step_has_a_form():
    assert list(FORMS) == list(KINDS)


def test_what_the_api_made_survives_opening_and_editing(api, editor, make_workflow, make_account):
    make_account("slack", {"token": "xoxb-own"}, code="chat")
    steps = FROM_THE_API
    made = make_workflow(*steps, variables=["urgent", "urgent"])
    page = BuilderPage(editor, Workflow.objects.get())
    for index in range(len(steps)):
        assert f'name="open" value="{index}"' in page.do(f"edit:{index}")
    assert page.save().status_code == 302
    stored = api.get("/workflows/flow", expect=200)
    assert stored | {"updated_at": made["updated_at"]} == made

    # A change of one field leaves the step's others as they were written.
    for index in range(2, len(steps)):
        page.fill(f"edit:{index}", name=f"s{index}")
    assert page.save().status_code == 302
    named = [step | {"name": f"s{at}"} if at > 1 else step for at, step in enumerate(steps)]
    assert api.get("/workflows/flow", expect=200)["steps"] == named


def test_every_kind_is_added_in_forms(api, editor, make_workflow):
    page = BuilderPage(editor)
    page.fill("add:0:send", template="note", channels=["in_app"])
    page.fill("add:1:wait", event="paid", key_1="order id", seconds_0=2, seconds_1=3600)
    page.fill("add:0:throttle", count=3, key_0="recipient.attributes", key_1="team")
    page.fill("add:3:digest", way="sliding", max_seconds_0=1, max_seconds_1=86400, leading="on")
    page.fill("add:4:delay", way="until", until_1="a.b", side="before", offset_0=5, at="bad")
    place = {"way": "channel", "channel": "chat", "address_way": "address_from"}
    place |= {"address_from_0": "tenant.attributes", "address_from_1": "room"}
    text = page.fill("add:5:send", template="note", when="not steps.inbox.read", **place)
    assert "if the inbox message of step 2 is unread" in text
    assert page.save(name="My flow").status_code == 302
    to = {"channel": "chat", "address_from": "tenant.attributes.room"}
    assert api.get("/workflows/my-flow", expect=200)["steps"] == [
        {"throttle": {"seconds": 3600, "count": 3, "key": "recipient.attributes.team"}},
        NOTE | {"name": "inbox"},
        {"wait": {"event": "paid", "key": 'data["order id"]', "seconds": 7200}},
        {"digest": {"seconds": 3600, "sliding": True, "max_seconds": 86400, "leading": True}},
        {"delay": {"until": "data.a.b", "offset_seconds": -300}},
        {"if": "not steps.inbox.read", "send": {"template": "note", "to": to}},
    ]


def test_conditions_follow_a_rename_and_a_move_is_checked(api, editor, make_workflow):
    asks = "not steps.inbox.read and data.x != 'steps.inbox'"
    make_workflow(NOTE | {"name": "inbox"}, MINUTE, MAIL | {"if": asks})
    page = BuilderPage(editor, Workflow.objects.get())
    page.fill("edit:0", name="first-one")
    assert "Put a wait before this step" in page.do("up:2")
    assert "“first-one”, which does not come before it" in page.do("up:1")
    assert "Step 1: It asks about the step" in page.save().text
    page.do("down:0")
    page.do("down:1")
    assert "Wait for 1 minute" not in page.do("remove:1")
    assert "Wait for 1 minute" in page.do("undo")
    assert page.save().status_code == 302
    expected = """not steps["first-one"].read and data.x != 'steps.inbox'"""
    assert api.get("/workflows/flow", expect=200)["steps"][2]["if"] == expected


@pytest.mark.parametrize(
    ("kind", "fields", "words"),
    [
        ("send", {}, "This field is required"),
        ("send", {"template": "nope"}, "This app has no “nope”"),
        ("delay", {"seconds_0": 400, "seconds_1": 86400}, "Choose from 0 seconds to 366 days"),
        ("delay", {"way": "at", "at": "25:00"}, "Enter a valid time"),
        ("delay", {"name": "two words"}, "Use Latin letters"),
        ("delay", {"when": "compare", "subject_1": "n", "sign": ">", "value": "x"}, "a number"),
        ("wait", {"event": "a", "key_0": "recipient.id"}, "Say where the event has"),
        ("digest", {"way": "sliding", "max_seconds_0": 1}, "cannot be shorter"),
    ],
)
def test_a_mistake_keeps_its_step_open(editor, make_workflow, kind, fields, words):
    page = BuilderPage(editor)
    assert words in page.fill(f"add:0:{kind}", **fields)
    refused = page.save(name="Flow")
    assert "Finish the open step first" in refused.text
    assert Inputs(refused.text).values["adding"] == [kind]
    assert "Start from a recipe" in page.do("discard")


@pytest.mark.parametrize(
    ("sign", "value", "true_of"),
    [
        ("==", "17", [17, "17"]),
        ("==", 'say "中"\\', ['say "中"\\']),
        ("==", "true", [True]),
        ("!=", "17", [True, 'say "中"\\', 0]),
        ("unset", "", [0]),
    ],
)
def test_a_comparison_means_what_it_says(sign, value, true_of):
    values = [17, "17", True, 'say "中"\\', 0]
    comparison = Comparison('data["a b"]', sign, value)
    results = holds(comparison.expression, [{"data": {"a b": each}} for each in values])
    assert [each for each, result in zip(values, results, strict=True) if result is True] == true_of
    assert as_comparison(comparison.expression) == comparison


@pytest.mark.parametrize("key", RECIPES)
def test_a_recipe_passes_its_test_saves_and_runs(
    key, editor, ada, mailbox, send, advance, deliver, runs
):
    page = BuilderPage(editor)
    page.do(f"recipe:{key}")
    assert not re.search("flow-problem|flow-warning", page.html)
    assert "This is what Ada would get" in page.do("test", test__person="ada")
    assert page.save(name="Flow").status_code == 302
    (data,) = Inputs(page.html).values.get("test-values", ["{}"])
    send(workflow="flow", data=json.loads(data))
    for _ in range(3):
        advance()
        advance(8 * 86400)
    deliver()
    assert runs()[0]["status"] == "completed"
    assert {(entry.channel, entry.status) for entry in Entry.objects.all()} == {("email", "sent")}


def test_a_recipe_leaves_a_template_of_that_code_alone(editor, make_template):
    make_template("starter-welcome", {"title": "Mine"})
    page = BuilderPage(editor)
    page.do("recipe:welcome")
    assert "Added to your templates: starter-tips." in page.notice
    assert Template.objects.get(code="starter-welcome").locales["en"] == {"title": "Mine"}


def test_an_edit_does_not_silently_replace_anothers(api, editor, make_workflow):
    make_workflow(NOTE)
    page = BuilderPage(editor, Workflow.objects.get())
    api.patch("/workflows/flow", {"steps": [MAIL]}, expect=200)
    refused = page.save(name="Renamed")
    assert "Someone has saved version 2 meanwhile" in refused.text
    assert page.save(based_on=Inputs(refused.text).values["based_on"]).status_code == 302


def test_only_the_apps_editors_use_the_builder(
    app, other_app, editor, make_operator, make_workflow
):
    make_workflow(NOTE)
    pk, url = Workflow.objects.get().pk, f"{WORKFLOWS}builder/"
    viewer, stranger = make_operator(app, "viewer"), make_operator(other_app, "editor")
    shown = viewer.get(f"{WORKFLOWS}{pk}/change/").text
    assert "1. Send note" in shown
    assert "data-command" not in shown
    for client in (viewer, stranger):
        assert client.post(url, {"app": app.pk, "command": "recipe:alerts"}).status_code == 403
        assert client.post(f"{url}?workflow={pk}", {"command": "redraw"}).status_code == 404
    for bad in (
        {"command": "edit:7"},
        {"command": "add:0:sleep"},
        {"command": "redraw", "steps": "[{"},
        {"command": "add:0:delay", "steps": json.dumps([MINUTE] * MAX_STEPS)},
    ):
        assert editor.post(url, bad | {"app": app.pk}).status_code == 400
