"""What a rule is refused for, and what its trial says people would get."""

import pytest

from notify.events.models import Rule
from notify.manifests.apply import ManifestError, apply

RULE = {"code": "r", "event_type": "e", "template": "paid"}
TO = {"to": "data.user"}


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"topic": "spring-news"}, "topic", "'spring-news'"),
        ({"topic": "2024-25"}, "topic", "subtraction"),
        ({"topic": "news"}, "topic", "Write 'news' for fixed text"),
        ({"topic": "['a', spring-news]"}, "topic", "no 'spring'"),
        ({"topic": "'spring news'"}, "topic", "only letters"),
        ({"to": "user_id"}, "to", "data.user_id"),
        (TO | {"when": "data.plan == pro"}, "when", "'pro'"),
        (TO | {"group": "orders"}, "group", "'orders'"),
        (TO | {"related": {"type": "order", "id": "data.id"}}, "related.type", "'order'"),
        (TO | {"template": "piad"}, "template", "no template 'piad'"),
        (TO | {"template": None, "workflow": "w"}, "workflow", "no workflow"),
        (TO | {"layout": "card"}, "layout", "No such layout"),
        (TO | {"section": "nowhere"}, "section", "no section"),
        (TO | {"account": {"email": "x"}}, "account.email", "no email account"),
    ],
)
def test_a_rule_that_could_never_work_is_refused(api, paid, fields, field, words):
    [(name, [problem])] = api.post("/rules", RULE | fields, expect=400)["details"].items()
    assert name == field and words in problem


def test_a_stored_rule_with_such_faults_still_opens_and_changes(api, app):
    stored = {"topic": "spring-news", "template": "gone"}
    Rule.objects.create(app=app, code="r", event_type="e", definition=stored)

    assert api.patch("/rules/r", {"enabled": False}, expect=200)["topic"] == "spring-news"
    api.patch("/rules/r", {"topic": "'spring-news'"}, expect=200)
    api.patch("/rules/r", {"template": "gone-too"}, expect=400)


def test_an_extension_is_read_by_its_full_name_and_by_a_stored_rule(api, app, ada, paid):
    api.post("/rules", RULE | {"to": "extensions.owner"}, expect=201)
    old = {"to": "owner", "template": "paid"}
    Rule.objects.create(app=app, code="old", event_type="e", definition=old)
    event = {"specversion": "1.0", "owner": "ada", "data": {"order": 1}}
    for code in ("r", "old"):
        assert api.post(f"/rules/{code}/test", event, expect=200)["recipients"] == ["ada"]


def test_a_manifest_may_bring_the_rules_template(app):
    rules = {"rules": [RULE | TO]}
    with pytest.raises(ManifestError, match="rules/r: template: This app has no template"):
        apply(app, rules, {})
    apply(app, rules | {"templates": [{"code": "paid", "locales": {"en": {"title": "x"}}}]}, {})
    assert Rule.objects.count() == 1


@pytest.mark.parametrize("sends", [{"template": "plan"}, {"workflow": "w"}])
def test_a_trial_says_for_how_many_the_text_would_fail(api, make_people, make_template, sends):
    make_people(3)
    make_template("plan", {"title": "{{ recipient.attributes.plan }}"}, channels=["in_app"])
    steps = [{"send": {"template": "plan"}}]
    api.post("/workflows", {"code": "w", "status": "active", "steps": steps}, expect=201)
    who = {"audience": {"scope": "all_active_users"}} if "template" in sends else TO
    api.post("/rules", {"code": "r", "event_type": "e", **who, **sends}, expect=201)

    def trial():
        found = api.post("/rules/r/test", {"data": {"user": ["u0", "u1", "u2"]}}, expect=200)
        assert "plan" in found["error"]
        return found["status"], found["render_failures"]

    assert trial() == ("failed", 3)
    api.put("/recipients/u1", {"attributes": {"plan": "pro"}}, expect=200)
    assert trial() == ("processed", 2)


def test_a_trial_says_whom_each_channel_misses(api, ada, mailbox, paid, make_rule):
    make_rule(channels=["email"])
    api.put("/recipients/bo", {"name": "Bo"}, expect=200)
    api.post("/suppressions", {"channel": "email", "address": ada.email}, expect=201)

    event = {"data": {"user": ["ada", "bo"], "order": 1}}
    assert api.post("/rules/paid/test", event, expect=200)["channels"] == {
        "in_app": {"reach": 2, "skipped": {}},
        "email": {"reach": 0, "skipped": {"suppression_list": 1, "no_address": 1}},
    }
