"""A rule's form and its trial, in the console."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from ruamel.yaml import YAML

from core.rendering.expressions import evaluate, holds
from notify.events.admin import expression_rows as rows
from notify.events.models import Rule
from notify.preferences.models import Topic

PAGES = "/admin/events/rule"
EXAMPLES = Path(__file__).parents[3] / "examples"
SEND = {"template": "paid"}
STORED = [
    SEND | {"to": "['ada', 'bo']", "layout": None, "inbox": False, "when": "data.n == 17"},
    SEND | {"topic": '"gone"', "sender": "data.actor", "account": {"email": "gone"}},
    SEND | {"audience": {"scope": "region", "region": "north", "exclude": ["a"]}},
    SEND | {"audience": {"scope": "filter", "filter": {"field": "email", "op": "exists"}}},
    SEND | {"audience": {"scope": "all_active_users", "exclude": ["gone"]}, "mandatory": True},
    SEND | {"audience": "data.audience", "when": "data.a or data.b and data.c", "type": "t"},
    {"to": "data.user", "payload": "data", "channels": ["webhook"], "priority": "low"},
    {"action": "subscribe", "to": "'ada'", "topic": "['a', 'b']", "topic_kind": "watchers"},
    {"action": "deactivate_recipient", "to": "data['user-id']", "archive_inbox": True},
    {"action": "upsert_recipient", "to": "subject", "fields": {"attributes": {"a": "''"}}},
]


def as_posted(page):
    """What the form posts when nothing is touched."""
    [form] = html.fromstring(page.text).xpath("//form[@id='rule_form']")
    for template in form.xpath(".//template"):
        template.drop_tree()
    posted = {}
    for name, value in form.form_values():
        posted.setdefault(name, []).append(value)
    for field in page.context["adminform"].form:
        if type(field.field).__name__ in ("PickerField", "FilterField"):
            posted[field.name] = field.value() or []
    return posted


def test_a_stored_rule_survives_its_form(app, make_operator):
    editor, viewer = make_operator(app, "editor"), make_operator(app, "viewer")
    documents = [YAML().load(path) for path in sorted(EXAMPLES.glob("*/*.yaml"))]
    examples = [json.loads(json.dumps(r)) for each in documents for r in each.get("rules", ())]
    assert examples
    for n, fields in enumerate([*STORED, *examples[::4]]):
        columns = ("code", "event_type", "action", "enabled")
        stored = {name: value for name, value in fields.items() if name not in columns}
        stored = json.loads(json.dumps(stored).replace('"active": true', '"active": "true"'))
        action = fields.get("action", "send")
        rule = Rule.objects.create(
            app=app, code=f"r{n}", event_type="e", action=action, definition=stored
        )
        url = f"{PAGES}/{rule.pk}/change/"

        saved = editor.post(url, as_posted(editor.get(url)) | {"event_type": "other"})

        assert saved.status_code == 302, (stored, saved.context["adminform"].form.errors)
        rule.refresh_from_db()
        assert (rule.event_type, rule.definition) == ("other", stored)
    assert viewer.get(url).status_code == 200


@given(
    st.text(
        st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from("'\"\\{}%-"),
        min_size=1,
        max_size=8,
    )
)
def test_fixed_text_stays_text(text):
    assert evaluate(rows.value_expression({"source": "text", "value": text}), [{}]) == [text]


@pytest.mark.parametrize(
    ("op", "value", "matching", "other"),
    [
        ("==", "17", "17", 18),
        ("==", "true", True, False),
        ("!=", "17", 18, 17),
        ("==", "salt and pepper", "salt and pepper", "salt"),
        (">", "9.5", 10, 9),
        ("in", "a, 2", 2, "b"),
        ("contains", "b", ["a", "b"], ["a"]),
    ],
)
def test_a_condition_means_what_it_says_and_reads_back(op, value, matching, other):
    typed = [
        {"field": "a-b.c", "op": op, "value": value},
        {"field": "x", "op": "is not defined", "value": ""},
    ]
    expression = rows.condition_expression(typed)
    assert holds(expression, [{"data": {"a-b": {"c": v}}} for v in (matching, other)]) == [
        True,
        False,
    ]
    assert rows.condition_rows(expression) == typed


def test_a_misspelt_template_is_refused_and_hidden_fields_do_not_count(app, paid, make_operator):
    editor = make_operator(app, "editor")
    form = as_posted(editor.get(f"{PAGES}/add/")) | {"event_type": "user.made", "template": "piad"}
    errors = editor.post(f"{PAGES}/add/", form).context["adminform"].form.errors
    assert set(errors) == {"to", "template"}

    form |= {"action": "upsert_recipient", "to_value": "id", "recipient_fields_name": "email"}
    editor.post(
        f"{PAGES}/add/",
        form | {"recipient_fields_source": "event", "recipient_fields_value": "mail"},
    )

    rule = Rule.objects.get(code="user-made")
    assert rule.definition == {"to": "data.id", "fields": {"email": "data.mail"}}
    event = {"type": "user.made", "data": '{"id": "<b>"}'}
    assert "1 person would be created" in editor.post(f"{PAGES}/{rule.pk}/try/", event).text
    page = editor.post(f"{PAGES}/{rule.pk}/try/", event | {"data": ""})
    assert "The event has no “id”, which the rule needs for “People”." in page.text


def test_fields_are_suggested_to_the_apps_own(app, other_app, make_operator, publish):
    publish(user={"id": 1}, total=2)
    url, query = f"{PAGES}/fields/", {"app": app.pk, "type": "order.*"}
    assert make_operator(app, "editor").get(url, query).json() == {"fields": ["total", "user.id"]}
    assert make_operator(other_app, "editor").get(url, query).status_code == 404


@pytest.mark.extra
@pytest.mark.django_db(transaction=True)
def test_an_editor_makes_and_tries_a_rule(
    api, app, make_people, make_template, publish, open_console, barriers
):
    make_people(3)
    Topic.objects.create(app=app, code="spring-news", name="Spring news")
    api.post("/topics/spring-news/subscribers", {"recipients": ["u0", "u1", "u2"]}, expect=200)
    make_template(
        "offer", {"title": "{{ total }} for {{ recipient.attributes.plan }}", "body": "Hello"}
    )
    publish(total=25)
    page = open_console("events/rule/add/")

    def pick(label, text):
        page.get_by_role("combobox", name=label, exact=True).fill(text)
        page.get_by_role("option", name=text).first.click()

    pick("Event", "order.paid")
    page.get_by_role("button", name="Add a condition").click()
    page.keyboard.type("total")
    page.get_by_label("Only if: Comparison").select_option(label="is more than")
    page.get_by_label("Only if: Value").fill("10")
    page.get_by_label("Who gets it").select_option(label="Subscribers of topics that I pick")
    pick("Topics", "Spring news")
    pick("Template", "offer")
    assert not page.get_by_label("Archive their inbox").is_visible()
    page.get_by_text("More options").click()
    page.set_viewport_size({"width": 375, "height": 800})
    found = barriers(page)
    page.set_viewport_size({"width": 1400, "height": 900})
    page.locator("[name=_continue]").click()
    page.get_by_role("link", name="Try with an event").click()
    assert Rule.objects.get().definition == {
        "when": "data.total > 10",
        "topic": "'spring-news'",
        "template": "offer",
    }

    page.get_by_role("link", name="e1,").click()
    page.get_by_role("button", name="Try", exact=True).click()
    page.get_by_text("Nobody would get it: the message would fail for 3 people.").wait_for()
    api.put("/recipients/u1", {"attributes": {"plan": "pro"}}, expect=200)
    page.get_by_role("button", name="Try", exact=True).click()
    page.get_by_text("25 for pro").wait_for()
    assert "would fail for 2 people" in page.inner_text("#trial-result")
    assert found + barriers(page) == []
