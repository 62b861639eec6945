"""The builder's test run."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from core.models import Notification, Tenant
from core.rendering import render
from notify.workflows import models
from notify.workflows.models import Workflow
from outbox.models import Entry
from tests.notify.workflows.builder import BuilderPage
from tests.notify.workflows.steps import GATHER, LISTED, MAIL, MINUTE, NOTE

SMS = {"send": {"template": "note", "channels": ["sms"]}}
STATE = (models.Run, models.Trigger, models.OpenDigest, models.ThrottleWindow, models.StepTally)


@pytest.fixture
def open_builder(app, ada, make_operator, make_workflow):
    def open_with(*steps):
        make_workflow(*steps)
        return BuilderPage(make_operator(app, "editor"), Workflow.objects.get())

    return open_with


def try_out(page, command="test", data=None, **fields):
    fields = {"person": "ada", "values": json.dumps(data or {"n": 1})} | fields
    text = page.do(command, **{f"test__{name}": value for name, value in fields.items()})
    return text.partition('id="flow-report"')[2]


def test_it_follows_what_is_supposed_and_writes_nothing(open_builder, mailbox):
    page = open_builder(
        NOTE | {"name": "inbox"},
        {"name": "paid", "wait": {"event": "paid", "key": "data.n", "seconds": 60}},
        MAIL | {"name": "mail", "if": "not steps.inbox.read"},
        SMS | {"if": "steps.mail.failed"},
        MINUTE | {"if": "steps.paid.arrived"},
        {"throttle": {"seconds": 60}},
        GATHER,
        LISTED | {"if": "unread_count > 0"},
    )
    with CaptureQueriesContext(connection) as queries:
        usual = try_out(page)
    assert {query["sql"].split()[0] for query in queries}.isdisjoint({"INSERT", "UPDATE", "DELETE"})
    assert not Notification.objects.exists()
    for words in (
        *("Note 1", "Email · ada@example.com", "No event comes", "3: 1 1 1"),
        "Skipped. It is taken only if the message of step 3 has failed.",
    ):
        assert words in usual
    failing = try_out(page, supposed_1="arrived", supposed_2="failed", digest_size=2)
    for words in ("Would not go: No account", "Its event comes", "2: 1 1<"):
        assert words in failing
    assert "Skipped" not in failing
    read = try_out(page, supposed_0="read")
    assert "ada@example.com" not in read
    assert "only if some of the digest is unread" in read


def test_a_real_send_leaves_real_runs_as_they_were(open_builder, send, advance, shown_to):
    page = open_builder({"throttle": {"seconds": 600, "count": 2}}, GATHER, LISTED)
    send(workflow="flow", data={"n": 7})
    advance()
    before = [list(model.objects.values()) for model in STATE]
    assert "Step 3: In-app" in try_out(page)
    assert "Queued for Ada" in try_out(page, "send")
    assert [list(model.objects.values()) for model in STATE] == before
    send(workflow="flow", data={"n": 8})
    advance()
    advance(60)
    assert shown_to() == ["3: 1 1 1", "2: 7 8"]


def test_it_sends_only_what_was_shown_and_only_to_the_person(
    app, open_builder, make_template, make_account, mailbox, deliver
):
    make_account("slack", {"token": "xoxb-own"}, code="chat")
    Tenant.objects.create(app=app, external_id="acme", name="Acme")
    copied = {"email": {"cc": ["boss@example.com"], "bcc": ["log@example.com"]}}
    make_template("copied", {"title": "For {{ tenant.name }}", "body": "B", "overrides": copied})
    page = open_builder(
        {"send": {"template": "note", "to": {"account": "chat", "address": "C123"}}},
        {"send": {"template": "copied", "channels": ["email"]}},
    )
    assert "a test never sends there" in try_out(page, tenant="acme")
    try_out(page, "send", data={"n": 2})
    assert "nothing was sent" in page.notice
    assert not Entry.objects.exists()
    try_out(page, "send", data={"n": 2})
    deliver()
    entry = Entry.objects.get()
    assert (entry.address, entry.status) == ("ada@example.com", "sent")
    assert (entry.notification.producer, entry.notification.tenant) == ("workflow-test", "acme")
    (mail,) = render(entry.snapshot, "email", [entry.values])
    assert (mail.title, mail.cc, mail.bcc) == ("For Acme", [], [])


def test_a_failure_is_told_at_its_step_and_offers_no_send(open_builder, make_template, ada):
    make_template("strict", {"title": "{{ order.id }}"})
    page = open_builder(NOTE, GATHER, {"send": {"template": "strict", "channels": ["in_app"]}})
    report = try_out(page)
    assert report.index("Step 3: Send strict") < report.index("It fails: The template")
    assert "Send it for real" not in report
    ada.active = False
    ada.save()
    assert not try_out(page)
    assert "This person is inactive" in page.text


def test_a_wait_names_the_zone_that_it_goes_by(open_builder, app, ada):
    page = open_builder({"delay": {"at": "09:00"}}, NOTE)
    assert f"09:00:00 in {app.timezone}, the app" in try_out(page)
    ada.timezone = "Asia/Tokyo"
    ada.save()
    report = try_out(page)
    assert "09:00:00 in Asia/Tokyo, this person" in report
    assert "00:00:00 UTC for you" in report
