"""The console claims no more than has happened, and says it in a newcomer's words."""

from datetime import timedelta

import pytest
from django.utils import timezone

from channels.outcomes import Accepted, AccountFault
from channels.suppressions.suppression_list import suppress
from core.models import AuditRecord
from notify.broadcasts.admin.summary import by_channel
from notify.broadcasts.models import Broadcast
from notify.engagement.templatetags.engagement import engagement_panel
from outbox.models import Entry

PAGES = "/admin/broadcasts/broadcast"


def test_captured_mail_is_not_shown_as_sent(
    admin_client, app, make_people, mailbox, broadcast, deliver
):
    def shown():
        table = by_channel(job)
        cells = dict(zip(map(str, table.headers), table.rows[0], strict=True))
        latencies = admin_client.get("/admin/", {"app": app.pk}).context["latencies"]
        return cells["Sent"], len(latencies)

    make_people(2)
    job = Broadcast.objects.get(pk=broadcast(channels=["email"])["id"])
    deliver()
    assert shown() == ("0", 0)
    assert ">2<" in by_channel(job).rows[0][-1]
    assert [text for _label, text in engagement_panel(job)["stats"][:2]] == ["0", "2"]
    Entry.objects.filter(recipient__external_id="u0").update(reason="")
    sent, latencies = shown()
    assert ">1<" in sent and latencies == 1


def test_an_unpublished_version_is_named(api, admin_client, make_people, make_template, broadcast):
    make_template("hi", {"title": "Hi {{ recipient.attributes.nick }}"})
    make_people(1)
    job = broadcast(template="hi")
    api.patch("/templates/hi", {"locales": {"en": {"title": "Hi"}}}, expect=200)
    for path in ("change", "do/retry-failed"):
        page = admin_client.get(f"{PAGES}/{job['id']}/{path}/").text
        assert '/change/">Version 2 waits to be published.</a>' in page
        assert "has not changed since" not in page


@pytest.mark.parametrize("proof", ["test", "message"])
def test_an_account_is_ok_once_something_has_gone_through(
    api, admin_client, app, make_account, plant_entry, monkeypatch, proof, smtp_server, deliver
):
    def state():
        (listed,) = admin_client.get("/admin/", {"app": app.pk}).context["accounts"]
        page = admin_client.get(f"/admin/channels/account/{account.pk}/change/")
        assert page.context["state"] == listed["state"]
        assert str(listed["state"]) in admin_client.get("/admin/channels/account/").text
        return listed["state"]

    def try_it(outcome):
        monkeypatch.setattr("notify.accounts.actions.send_test", lambda *_: outcome)
        api.post("/accounts/smtp/test", {"address": "a@example.com"}, expect=200)

    account = make_account("smtp", smtp_server.config)
    plant_entry()  # An app that has sent nothing gets the first steps, not the dashboard.
    assert state() == "Not tried yet"
    try_it(AccountFault("Refused"))
    assert state() == "Has not worked yet"
    if proof == "test":
        try_it(Accepted())
    else:
        api.post("/notifications", {"to": {"email": "a@example.com"}, "content": {"title": "Hi"}})
        deliver()
    assert state() == "OK"


def test_a_scheduled_broadcast_reads_plainly(admin_client, start_broadcast):
    later = (timezone.now() + timedelta(days=1)).isoformat()
    job = start_broadcast(
        send_at=later, durability="required", personalize=True, priority="high", rate_limit=5
    )
    Broadcast.objects.update(created_by="user:grace")
    page = admin_client.get(f"{PAGES}/{job['id']}/change/").text
    for words in ("<dt>Start at</dt>", "<dd>High</dd>", "At most 5 in 1 s", "grace", "do/cancel"):
        assert words in page
    for words in ("urability", "personalize", "send at", "user:grace", "do/recall"):
        assert words not in page


def test_a_suppression_by_a_key_names_no_operator(app, admin_client):
    suppress(app, "email", ["a@example.com"], "manual")
    page = admin_client.get("/admin/channels/suppression/").text
    assert "Blocked on request" in page and "by an operator" not in page


def test_a_cancel_says_why_it_leaves_some_alone(admin_client, plant_entry):
    ids = [plant_entry().pk, plant_entry(status="sent").pk]
    form, why = {"action": "cancel_entries", "_selected_action": ids}, "if it has ended already"
    assert why in admin_client.post("/admin/outbox/entry/", form).text
    done = admin_client.post("/admin/outbox/entry/", form | {"confirmed": "yes"}, follow=True)
    assert why in done.text
    assert AuditRecord.objects.get(action="outbox.cancel").subject == "1 entry"
