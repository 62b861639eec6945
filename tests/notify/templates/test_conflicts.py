"""Edits that are based on an old version, and deletions of what is in use."""

import json
import re

import pytest

from notify.templates.models import Layout, Partial, Template

LATER = "2040-01-01T00:00:00Z"
EDITS = {
    "template": lambda text: {"locales": {"en": {"title": text}}},
    "layout": lambda text: {"html": text + "{{ content }}"},
    "partial": lambda text: {"source": text},
}
MODELS = {"template": Template, "layout": Layout, "partial": Partial}


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


def based_on(page):
    return re.search(r'name="based_on" value="([^"]+)"', page.text)[1]


@pytest.mark.parametrize("kind", EDITS)
def test_the_api_refuses_an_edit_of_an_old_version(api, kind):
    edit, url = EDITS[kind], f"/{kind}s/a"
    api.post(f"/{kind}s", {"code": "a"} | edit("First"), expect=201)
    assert api.patch(url, edit("First") | {"version": 1}, expect=200)["version"] == 1
    theirs = api.patch(url, edit("Theirs") | {"version": 1}, expect=200)

    refusal = api.patch(url, edit("Mine") | {"version": 1}, expect=409)
    assert (refusal["code"], refusal["details"]) == ("CONFLICT", {"version": 2})
    assert api.get(url, expect=200) == theirs
    assert api.patch(url, edit("Mine"), expect=200)["version"] == 3


@pytest.mark.parametrize("kind", EDITS)
def test_the_console_keeps_what_was_typed_and_saves_it_when_asked_again(api, editor, kind):
    api.post(f"/{kind}s", {"code": "a"} | EDITS[kind]("First"), expect=201)
    url = f"/admin/templates/{kind}/{MODELS[kind].objects.get().pk}/change/"
    opened = editor.get(url)
    theirs = api.patch(f"/{kind}s/a", EDITS[kind]("Theirs"), expect=200)
    typed = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in EDITS[kind]("My own words").items()
    }

    page = editor.post(url, typed | {"based_on": based_on(opened)})
    assert "Someone else changed this" in page.text
    assert "My own words" in page.text
    assert api.get(f"/{kind}s/a", expect=200) == theirs

    assert editor.post(url, typed | {"based_on": based_on(page)}).status_code == 302
    saved = api.get(f"/{kind}s/a", expect=200)
    assert saved["version"] == 3
    assert "My own words" in str(saved)


def test_the_console_does_not_undo_an_edit_of_the_sample_data(api, editor, make_template):
    template = make_template()
    url = f"/admin/templates/template/{template.pk}/change/"
    form = {"locales": json.dumps(template.locales), "based_on": based_on(editor.get(url))}
    api.patch("/templates/welcome", {"sample_data": {"name": "Ada"}}, expect=200)
    assert "Someone else changed this" in editor.post(url, form).text


def test_the_console_creates_a_partial_and_shows_what_an_edit_would_break(app, api, editor):
    add = {"app": app.pk, "code": "slot", "source": " {{ content }}\r\n"}
    assert editor.post("/admin/templates/partial/add/", add).status_code == 302
    api.post("/layouts", {"code": "plain", "html": '{% include "slot" %}'}, expect=201)
    url = f"/admin/templates/partial/{Partial.objects.get().pk}/"
    assert "This would break the layout" in editor.post(f"{url}change/", {"source": "x"}).text
    assert "Layout: <a" in editor.post(f"{url}delete/", {"post": "yes"}).text
    assert Partial.objects.get().source == " {{ content }}\n"


def test_a_template_in_use_is_kept_and_its_users_are_named(
    api, editor, other_app, make_template, make_workflow, make_rule, start_broadcast
):
    template = make_template("sale", {"title": "Sale"})
    make_workflow({"send": {"template": "sale"}})
    make_rule("paid", template="sale")
    variants = [{"name": "a", "template": "sale"}, {"name": "b", "content": {"title": "B"}}]
    jobs = [
        start_broadcast(content=None, send_at=LATER, **fields)["id"]
        for fields in ({"template": "sale"}, {"variants": variants})
    ]

    refusal = api.delete("/templates/sale", expect=409)
    assert refusal["details"] == {"workflows": ["flow"], "rules": ["paid"], "broadcasts": jobs}
    assert "workflows: flow; rules: paid; broadcasts: " in refusal["message"]
    page = editor.post(f"/admin/templates/template/{template.pk}/delete/", {"post": "yes"})
    assert all(f"{kind}: <a" in page.text for kind in ("Workflow", "Rule", "Broadcast"))

    api.delete("/workflows/flow", expect=204)
    api.delete("/rules/paid", expect=204)
    for job in jobs:
        api.post(f"/broadcasts/{job}/cancel", {}, expect=200)
    api.delete("/templates/sale", expect=204)


def test_another_apps_rule_keeps_nothing(other_api, other_app, make_template, make_rule):
    make_template("sale")
    make_template("sale", app=other_app)
    make_rule("paid", template="sale")
    other_api.delete("/templates/sale", expect=204)


def test_a_run_of_an_old_version_keeps_its_template(api, make_template, make_workflow, advance):
    make_template("sale", {"title": "Sale"})
    wait = {"delay": {"seconds": 3600}}
    make_workflow(wait, {"send": {"template": "sale"}})
    api.post("/notifications", {"to": {"id": "ada"}, "workflow": "flow"}, expect=202)
    advance()
    make_template("other", {"title": "Other"})
    api.patch("/workflows/flow", {"steps": [{"send": {"template": "other"}}]}, expect=200)
    assert api.delete("/templates/sale", expect=409)["details"] == {"workflows": ["flow"]}
    advance(3700)
    api.delete("/templates/sale", expect=204)


def test_a_layout_in_use_is_kept_and_its_users_are_named(
    api, make_template, make_workflow, make_rule, start_broadcast
):
    api.post("/layouts", {"code": "card", "html": "{{ content }}"}, expect=201)
    make_template("sale", {"title": "Sale"}, layout="card")
    api.patch("/app", {"layout": "card"}, expect=200)
    make_rule("paid", template="sale", layout="card")
    make_workflow({"delay": {"seconds": 3600}}, {"send": {"template": "sale"}})
    trigger = {"to": {"id": "ada"}, "workflow": "flow", "layout": "card"}
    api.post("/notifications", trigger, expect=202)
    job = start_broadcast(layout="card", send_at=LATER)

    assert api.delete("/layouts/card", expect=409)["details"] == {
        "templates": ["sale"],
        "settings": ["layout"],
        "workflows": ["flow"],
        "rules": ["paid"],
        "broadcasts": [job["id"]],
    }


def test_an_apps_own_default_layout_wins_until_it_is_deleted(api, make_template):
    make_template(content={"title": "Hi"}, layout="default")
    api.post("/layouts", {"code": "default", "html": "<hr>{{ content }}"}, expect=201)
    assert api.post("/templates/welcome/render", expect=200)["html"] == "<hr><p>Hi</p>"
    api.delete("/layouts/default", expect=204)
    assert api.post("/templates/welcome/render", expect=200)["html"].startswith("<!doctype html>")
