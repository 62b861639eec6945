"""A broadcast reports its workflow's runs, and carries its tenant."""

import csv
import re

import pytest

from core.models import Notification, Recipient, Tenant
from tests.fixtures.broadcasts import EVERYONE
from tests.notify.retention.test_sweeping import pass_days, prune
from tests.notify.workflows.steps import GATHER, MAIL, MINUTE, NOTE

PAGES = "/admin/broadcasts/broadcast/"
PLAN = {"send": {"template": "plan", "channels": ["in_app", "email"]}}


@pytest.fixture
def start(api, make_template, make_people, mailbox):
    """To u0, u1 and u2. The template "plan" cannot be rendered for u1."""
    make_template("plan", {"title": "{{ recipient.attributes.plan }}", "body": "Your plan"})
    make_people(3, attributes={"plan": "pro"})
    Recipient.objects.filter(external_id="u1").update(attributes={})

    def post(**fields):
        body = {"audience": EVERYONE, "workflow": "flow"} | fields
        return api.post("/broadcasts", body, expect=200 if "dry_run" in fields else 202)

    return post


def summary(job):
    return job["status"], job["success_count"], job["failure_count"], job["runs"]["waiting"]


def test_it_runs_while_its_runs_wait_and_counts_those_that_fail(
    api, app, make_workflow, make_operator, start, fan_out, advance
):
    def listed(status):
        by_api = len(api.get("/broadcasts", status=status, expect=200)["items"])
        assert editor.get(f"{PAGES}?status__exact={status}").context["cl"].result_count == by_api
        return by_api

    make_workflow(MINUTE, PLAN)
    editor, job = make_operator(app, "editor"), fan_out(start())
    advance()
    assert (summary(job), job["progress"]) == (("running", 3, 0, 3), 0)
    assert (listed("running"), listed("completed")) == (1, 0)
    assert "Running" in editor.get(f"{PAGES}{job['id']}/change/").text
    advance(60)
    assert summary(fan_out(job)) == ("completed", 2, 1, 0)
    assert (listed("running"), listed("completed")) == (0, 1)
    page = editor.get(f"{PAGES}{job['id']}/change/").text
    link = re.search(r'href="([^"]*status__exact=failed[^"]*)"', page)[1].replace("&amp;", "&")
    assert ("Retry failed" in page, editor.get(link).context["cl"].result_count) == (True, 1)

    path = f"/broadcasts/{job['id']}/recipients"
    failed, *others = api.get(path, expect=200)["items"]
    assert (failed["recipient"], failed["outcome"], failed["reason"]) == (
        "u1",
        "failure",
        "run_failed",
    )
    assert "Step 2: The template 'plan'" in failed["detail"]
    assert [(o["run"]["status"], len(o["entries"])) for o in others] == [("completed", 1)] * 2
    download = b"".join(editor.get(f"{PAGES}{job['id']}/recipients.csv").streaming_content)
    rows = csv.DictReader(download.decode("utf-8-sig").splitlines())
    assert [(row["outcome"], row["run_status"], row["email_delivery"]) for row in rows] == [
        ("failure", "failed", ""),
        *[("success", "completed", "pending")] * 2,
    ]

    Recipient.objects.update(attributes={"plan": "pro"})
    assert api.post(f"/broadcasts/{job['id']}/retry-failed", {}, expect=200)["retried_count"] == 1
    advance()
    assert summary(fan_out(job)) == ("completed", 3, 0, 0)


def test_a_merged_run_counts_as_its_digest_does(api, make_workflow, start, fan_out, advance):
    make_workflow(GATHER, MINUTE, PLAN)
    api.post("/topics/news/subscribers", {"recipients": ["u0", "u1", "u2"]}, expect=200)
    fan_out(start(audience={"scope": "topic", "topic": "news"}))
    job = fan_out(start(audience={"scope": "topic", "topic": "news"}))
    advance()
    advance(60)
    assert len(api.get("/workflow-runs", status="merged", expect=200)["items"]) == 3
    assert summary(fan_out(job)) == ("running", 3, 0, 3)
    advance(60)
    assert summary(fan_out(job)) == ("completed", 2, 1, 0)
    assert api.post(f"/broadcasts/{job['id']}/retry-failed", {}, expect=200)["retried_count"] == 1


def test_a_dry_run_gives_the_reach_of_its_steps(make_workflow, start):
    make_workflow(NOTE, MINUTE, PLAN | {"if": "data.late"})
    Recipient.objects.filter(external_id="u2").update(email="")
    result = start(dry_run=True, data={"n": 7})
    assert result["channels"] == {
        "in_app": {"reach": 3, "skipped": {}},
        "email": {"reach": 1, "skipped": {"render_error": 1, "no_address": 1}},
    }
    assert (result["sample"]["content"]["title"], bool(result["render_error"])) == ("Note 7", True)
    assert list(start(dry_run=True, channels=["email"])["channels"]) == ["email"]


def test_its_messages_carry_its_tenant(
    api, make_workflow, start, broadcast, fan_out, advance, as_recipient
):
    make_workflow(NOTE, MAIL)
    job = broadcast(tenant="acme")
    fan_out(start(tenant="globex"))
    advance()
    shown = as_recipient("u0").get("/messages", expect=200)["items"]
    assert [message["tenant"] for message in shown] == ["globex", "acme"]
    (listed,) = api.get("/broadcasts", tenant="acme", expect=200)["items"]
    assert (listed["id"], listed["tenant"], listed["runs"]) == (job["id"], "acme", None)


def test_a_dry_run_and_an_edit_take_a_tenant(api, app, start, make_template):
    make_template("hello", {"title": "Hello {{ tenant.id }}"})
    fields = {"workflow": None, "template": "hello", "tenant": "acme", "channels": ["in_app"]}
    assert start(**fields, dry_run=True)["sample"]["content"]["title"] == "Hello acme"
    assert not Tenant.objects.exists()
    job = start(**fields, send_at="2099-01-01T00:00:00Z")
    assert api.patch(f"/broadcasts/{job['id']}", {"tenant": "new"}, expect=200)["tenant"] == "new"
    assert sorted(Tenant.objects.values_list("external_id", flat=True)) == ["acme", "new"]


def test_the_composer_takes_a_tenant(app, compose, start):
    Tenant.objects.get_or_create(app=app, external_id="acme")
    composer = compose()
    composer.send(scope="all_active_users", title="Hi", tenant="acme")
    assert Notification.objects.get().tenant == "acme"
    assert composer.client.get(f"{PAGES}?q=acme").context["cl"].result_count == 1


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_failure_outlasts_its_run(api, make_workflow, start, fan_out, advance, runs, is_merged):
    make_workflow(*([GATHER] if is_merged else []), PLAN)
    jobs = [fan_out(start()), fan_out(start())]
    advance()
    advance(60)
    pass_days(31)
    prune()
    prune()  # Those merged into a digest go after it.
    assert runs() == []

    for job in jobs:
        api.post(f"/broadcasts/{job['id']}/retry-failed", expect=200)
        assert summary(fan_out(job)) == ("completed", 2, 1, 0)
        path = f"/broadcasts/{job['id']}/recipients"
        (failed,) = api.get(path, outcome="failure", expect=200)["items"]
        assert (failed["recipient"], failed["reason"]) == ("u1", "run_failed")
    assert runs() == []
