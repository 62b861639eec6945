"""Searches a whole backup for a deleted tenant, and compares another tenant's rows."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.db.models.functions import Now

from channels.models import CapturedMessage
from core.models import Notification, Tenant
from core.models.rows import NotificationRow, SnapshotRow
from notify.pipeline.storage import store
from notify.privacy import tasks
from notify.privacy.tenants import messages, repeats
from notify.privacy.tenants.erasure import delete_tenant, erase_tenant
from notify.workflows.models import OpenDigest
from outbox.models import Entry

OPT_OUT = {"types": {"promo": {"enabled": False}}}


@pytest.fixture
def fill(
    api, ada, mailbox, send, broadcast, start_broadcast, make_workflow, advance, deliver, receiver
):
    """Gives a tenant one of everything, each holding the tenant's id."""
    hook = {"url": receiver.url, "secret": "a secret of the receiver"}
    api.post("/subscriptions", {"code": "s", "events": ["notification.sent"], **hook}, expect=201)
    make_workflow(
        {"send": {"template": "note"}},
        {"digest": {"seconds": 600}},
        {"send": {"template": "listed"}},
    )
    api.post("/types", {"code": "promo"}, expect=201)

    def run(name):
        own = {"tenant": name, "metadata": {"of": name}}
        words = own | {"content": {"title": f"For {name}"}, "channels": ["in_app", "email"]}
        profile = {"name": name, "brand": {"footer": name}, "attributes": {"of": name}}
        api.put(f"/tenants/{name}", profile, expect=200)
        account = {"code": f"{name}-mail", "channel": "email", "provider": "mailbox"}
        api.post("/accounts", account | {"tenant": name}, expect=201)
        quiet = {"quiet_hours": {"start": "03:00", "end": "03:00"}}
        inside = {"X-Recipient": "ada", "X-Tenant": name}
        api.put("/preferences", OPT_OUT | quiet, headers=inside, expect=200)
        for n in range(3):
            send(
                **words,
                group=name,
                event_id=f"{name}{n}",
                headers={"Idempotency-Key": f"{name}{n}"},
            )
        broadcast(name=name, **words)
        send(workflow="flow", data={"n": name}, cancel_key=name, **own)
        advance()
        deliver()
        assert api.post("/messages/seen-all", headers=inside, expect=200)["updated"]
        send(**words, send_at="2999-01-01T00:00:00Z")
        start_broadcast(name=name, send_at="2999-01-01T00:00:00Z", **words)

    return run


@pytest.mark.django_db(transaction=True)
def test_nothing_of_it_is_left_and_another_is_untouched(
    api, other_api, fill, in_backup, send, outcomes, exported, monkeypatch
):
    for module, name in [
        (messages, "NOTIFICATIONS_AT_ONCE"),
        (messages, "ROWS_AT_ONCE"),
        (repeats, "ROWS_AT_ONCE"),
        (repeats, "SCANNED_AT_ONCE"),
    ]:
        monkeypatch.setattr(module, name, 3)
    fill("quillon")
    fill("tamarind")
    theirs = exported("ada")
    for section in ("messages", "entries", "workflow_runs", "consents"):
        assert {"quillon", "tamarind"} <= {row["tenant"] for row in theirs[section]}, section
    untouched = in_backup("tamarind")

    api.delete("/tenants/quillon", expect=200)

    left = in_backup("quillon")
    assert all("audit" in name for name in left), left
    assert all(
        b"tenant." in row or b"account." in row or b"api.call" in row
        for rows in left.values()
        for row in rows
    )
    after = in_backup("tamarind")
    for rows in (untouched, after):  # The person's row held the quiet hours of both.
        del rows[next(name for name in rows if "core_recipient" in name)]
    assert {k: sorted(v) for k, v in after.items()} == {k: sorted(v) for k, v in untouched.items()}
    assert OpenDigest.objects.count() == 1
    api.get("/tenants/quillon", expect=404)

    again = send(tenant="quillon", type="promo", channels=["email"])
    assert outcomes(again) == [("email", "suppressed", "preference")]
    assert api.get("/tenants/quillon", expect=200)["name"] is None


def test_another_apps_tenant_of_the_same_id_keeps_its_all(api, other_api, ada, send):
    body = {"to": {"id": "bo"}, "tenant": "acme", "group": "g", "content": {"title": "Hi"}}
    key = {"Idempotency-Key": "k"}
    theirs = other_api.post("/notifications", body, headers=key, expect=202)
    send(tenant="acme")
    api.delete("/tenants/acme", expect=204)
    assert other_api.post("/notifications", body, headers=key).json() == theirs
    assert other_api.get(f"/notifications/{theirs['id']}", expect=200)["counts"]["inbox"] == 1


def test_it_stops_before_any_batch_and_beat_does_the_rest(api, app, ada, mailbox, send, deliver):
    send(tenant="acme", channels=["email"])
    delete_tenant(app, Tenant.objects.get())
    deliver()
    assert not CapturedMessage.objects.exists()

    api.get("/tenants/acme", expect=404)
    assert "being deleted" in api.put("/tenants/acme", {}, expect=409)["message"]
    items = [{"to": "ada", "content": {"title": "Hi"}, "tenant": name} for name in ("acme", "b")]
    failed = api.post("/notifications/batch", {"items": items}, expect=202)["failed"]
    assert [(each["index"], each["code"]) for each in failed] == [(0, "CONFLICT")]

    tasks.finish_erasures()
    assert [each.external_id for each in Tenant.objects.all()] == ["b"]
    assert [each.tenant for each in Notification.objects.all()] == ["b"]


def test_an_entry_that_a_worker_holds_goes_once_it_is_let_go(api, ada, mailbox, send):
    held = send(tenant="acme", channels=["email"])
    send(tenant="acme", channels=["in_app"])
    Entry.objects.update(lease_token=uuid4(), leased_until=Now() + timedelta(minutes=1))
    api.delete("/tenants/acme", expect=204)
    assert [str(each.pk) for each in Notification.objects.all()] == [held["id"]]
    assert api.get("/messages", headers={"X-Recipient": "ada"}, expect=200)["items"] == []

    Entry.objects.update(lease_token=None, leased_until=None)
    tasks.finish_erasures()
    assert not any(model.objects.exists() for model in (Entry, Notification, Tenant))


@pytest.mark.django_db(transaction=True)
def test_a_send_that_is_under_way_is_erased_too(app):
    tenant = Tenant.objects.create(app=app, external_id="acme")

    def delete():
        try:
            delete_tenant(app, tenant)
            erase_tenant(tenant)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            store([(NotificationRow(app_id=app.pk, tenant="acme"), [SnapshotRow()], ())])
            deletion = pool.submit(delete)
            with pytest.raises(TimeoutError):
                deletion.result(0.5)
        deletion.result()
    assert not Notification.objects.exists()
    assert not Tenant.objects.exists()


def test_a_workflows_broadcast_outlasts_the_entries_in_its_lanes(
    api, ada, mailbox, make_workflow, fan_out, advance, monkeypatch
):
    monkeypatch.setattr(messages, "NOTIFICATIONS_AT_ONCE", 1)
    make_workflow({"send": {"template": "note", "channels": ["email"]}})
    body = {"audience": {"scope": "all_active_users"}, "workflow": "flow", "tenant": "acme"}
    fan_out(api.post("/broadcasts", body | {"mandatory": True}, expect=202))
    advance()
    Entry.objects.update(lease_token=uuid4(), leased_until=Now() + timedelta(minutes=1))
    api.delete("/tenants/acme", expect=204)
    assert Entry.objects.get().lane.broadcast.is_broadcast

    Entry.objects.update(lease_token=None, leased_until=None)
    tasks.finish_erasures()
    assert not any(model.objects.exists() for model in (Entry, Notification, Tenant))
