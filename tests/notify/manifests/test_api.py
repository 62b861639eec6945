"""`/configuration` does what `export` and `apply` do, with only a key's rights."""

from typing import get_args

import pytest
from django.utils import timezone

from core.models import App, AuditRecord, Tenant
from notify.events.models import Subscription, TopicGrant
from notify.manifests import actions, schemas
from notify.manifests.apply import apply
from notify.manifests.export import export
from notify.manifests.kinds import KINDS

HOOK = {"code": "crm", "events": ["notification.read"], "url": "https://example.com/hunter2"}
MANIFEST = {
    "app": {"timezone": "Europe/Berlin", "tencent_im": {"sdk_app_id": 1, "secret_key": "hunter3"}},
    "types": [{"code": "order", "name": "Orders"}],
    "tenants": [{"id": "acme", "name": "Acme"}],
    "templates": [{"code": "paid", "type": "order", "locales": {"en": {"title": "Paid"}}}],
    "rules": [{"code": "paid", "event_type": "order.paid", "to": "data.user", "template": "paid"}],
    "subscriptions": [HOOK | {"secret": "hunter4-secret"}],
}
APPLY, DRY_RUN = "/configuration", "/configuration?dry_run=true"


def test_the_schema_has_every_section():
    assert [*schemas.Manifest.model_fields] == [*get_args(schemas.Section)] == ["app", *KINDS]


def test_what_is_posted_works_and_is_audited_and_reads_back(api, app, ada, publish, titles):
    plan = api.post(APPLY, MANIFEST, expect=200)
    publish(user="ada")

    assert (plan["app"], plan["created"], plan["updated"], titles()) == ("shop", 5, 1, ["Paid"])
    rule, whole = (
        AuditRecord.objects.get(action=a) for a in ("rule.create", "configuration.apply")
    )
    assert rule.actor == whole.actor and "tests" in whole.actor
    assert whole.after == {"created": 5, "updated": 1, "unchanged": 0}
    pulled = api.get("/configuration", expect=200)
    assert pulled == export(App.objects.get(pk=app.pk))
    assert api.post(APPLY, pulled, expect=200)["unchanged"] == 6
    assert Subscription.objects.get().url == HOOK["url"]


def test_a_dry_run_answers_the_plan_and_leaves_only_its_record(api):
    before = api.get("/configuration", expect=200)
    AuditRecord.objects.all().delete()

    plan = api.post(DRY_RUN, MANIFEST, expect=200)

    assert {"-timezone: UTC", "+timezone: Europe/Berlin"} < set(plan["items"][0]["difference"])
    assert [item["action"] for item in plan["items"]] == ["update", *["create"] * 5]
    assert api.get("/configuration", expect=200) == before
    assert [record.action for record in AuditRecord.objects.all()] == ["configuration.dry_run"]


def test_no_secret_is_read_back(api):
    changed = {"subscriptions": [HOOK | {"url": "https://example.com/hunter5"}]}
    answers = [api.post(path, MANIFEST, expect=200) for path in (DRY_RUN, APPLY)]
    answers += [api.post(DRY_RUN, changed, expect=200), api.get("/configuration", expect=200)]
    answers += [api.get("/audit", expect=200), api.get("/configuration?whole_urls=1", expect=400)]

    assert "hunter" not in str(answers)
    assert answers[2]["items"][0]["difference"] == ["~url changes"]


def test_a_secret_that_notify_makes_is_shown_once(api):
    unsigned = {"subscriptions": [HOOK]}
    answers = [str(api.post(path, unsigned, expect=200)) for path in (DRY_RUN, APPLY, APPLY)]

    assert ["whsec_" in answer for answer in answers] == [False, True, False]
    assert Subscription.objects.get().account.config["secret"] in answers[1]


def test_a_dry_run_warns_of_a_url_that_has_lost_its_path(api):
    api.post(APPLY, MANIFEST, expect=200)
    from_staging = {"subscriptions": [HOOK | {"url": "https://staging.example.com"}]}

    [item] = api.post(DRY_RUN, from_staging, expect=200)["items"]

    assert "https://staging.example.com, with no path" in item["warnings"][0]


@pytest.mark.parametrize(
    ("section", "item", "problem"),
    [
        ("sources", {"code": "bus", "kafka_topics": ["mine.*"]}, "not granted"),
        ("subscriptions", HOOK | {"url": None, "kafka_topic": "theirs.a"}, "another app"),
        ("subscriptions", HOOK | {"secret": "${HOOK}"}, "expands no"),
        ("subscriptions", HOOK | {"url": "https://example.com/${HOOK}"}, "expands no"),
        ("types", {"code": "a", "mandatory": "no"}, "true or false"),
        ("types", {"code": "a", "section": "none"}, "none"),
        ("topics", {"code": "a", "welcome_workflow": "none"}, "none"),
        ("app", {"retention": {"entries_days": True}}, "Must be a number"),
        ("app", {"layout": "none"}, "No such layout"),
        ("app", {"code": "other"}, "Unknown field"),
        ("accounts", {"code": "a"}, "Unknown field"),
    ],
)
def test_what_a_key_may_not_do_undoes_the_rest(api, other_app, monkeypatch, section, item, problem):
    monkeypatch.setenv("HOOK", "from-the-server")
    TopicGrant.objects.create(app=other_app, pattern="theirs.*")
    before = api.get("/configuration", expect=200), AuditRecord.objects.count()
    manifest = {"tenants": MANIFEST["tenants"], section: item if section == "app" else [item]}

    error = api.post(APPLY, manifest, expect=400)

    [(place, problems)] = error["details"].items()
    assert place.startswith(section) and problem in problems[0]
    assert (api.get("/configuration", expect=200), AuditRecord.objects.count()) == before
    assert TopicGrant.objects.count() == 1


def test_a_source_may_use_a_topic_that_is_granted(api, app):
    TopicGrant.objects.create(app=app, pattern="mine.*")
    sources = [{"code": "bus", "kafka_topics": ["mine.orders"]}]

    assert api.post(APPLY, {"sources": sources}, expect=200)["created"] == 1


def test_the_limits(api, monkeypatch):
    api.post(APPLY, MANIFEST, expect=200)
    many = [{"code": "a"}] * (actions.MAX_ITEMS + 1)
    assert "5,000 items" in api.post(APPLY, {"types": many}, expect=400)["message"]
    unnamed = api.post(APPLY, {"types": [{}] * 203}, expect=400)
    assert (len(unnamed["details"]), unnamed["message"][-11:]) == (200, "And 3 more.")

    monkeypatch.setattr(actions, "MAX_SECONDS", 0)
    assert "was undone" in api.post(APPLY, MANIFEST, expect=422)["message"]
    monkeypatch.setattr(actions, "MAX_ITEMS", 4)
    assert "4 items" in api.get("/configuration", expect=422)["message"]
    assert [*api.get("/configuration?skip=app,types,rules,templates", expect=200)] == [
        *("tenants", "subscriptions")
    ]
    monkeypatch.setattr(actions, "MAX_BYTES", 100)
    assert "MiB" in api.get("/configuration?skip=tenants", expect=422)["message"]


def test_a_tenant_that_is_being_deleted_is_not_exported(api):
    api.post(APPLY, MANIFEST, expect=200)
    Tenant.objects.update(deleted_at=timezone.now())

    assert "tenants" not in api.get("/configuration", expect=200)


def test_a_copy_offers_a_tenants_type_to_no_other(app, other_app, other_api, send, mailbox):
    def offered(tenant):
        headers = {"X-Recipient": "ada", "X-Tenant": tenant}
        shown = other_api.get("/preferences", headers=headers, expect=200)
        return [each["code"] for each in shown["available"]["types"]]

    send({"id": "zed"}, tenant="globex", type="merger")
    send({"id": "zed"}, type="news")
    manifest = export(app)
    manifest["app"]["strict_types"] = True

    apply(other_app, manifest, {})

    assert offered("globex") == offered("acme") == ["news"]
    assert export(other_app)["types"] == manifest["types"]
    sent = {"to": {"id": "ada"}, "type": "merger", "content": {"title": "Hi"}}
    other_api.post("/notifications", sent | {"tenant": "globex"}, expect=202)
    assert (offered("globex"), offered("acme")) == (["merger", "news"], ["news"])

    other_api.post("/notifications", sent, expect=202)
    apply(other_app, manifest, {})
    assert offered("acme") == ["merger", "news"]
