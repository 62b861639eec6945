"""Tenants, watchers and payloads over gRPC."""

import pytest

from core.auth.tokens import mint_token
from core.models import AuditRecord
from core.vocabulary import Scope
from tests.notify.rpc.client import Client

HI = {"content": {"title": "Hi"}}
TO_ADA = {"to": [{"id": "ada"}], **HI}
WEEKLY = {"frequency": "weekly", "at": "09:00", "weekdays": ["mon"]}


def test_a_tenant_is_merged_listed_and_erased(rpc, ada):
    defaults = {"types": {"news": {"muted": True, "channels": {"values": ["email"]}}}}
    brand = {"name": "Acme Inc", "color": "#0b7a5c"}
    rpc.PutTenant(id="acme", name="Acme", brand=brand, default_preferences=defaults)
    rpc.SendNotification(**TO_ADA, tenant="acme")
    rpc.SendNotification(**TO_ADA, tenant="globex")

    acme = rpc.PutTenant(id="acme", brand={"clear": ["name"]}, attributes={"seats": 3})

    assert (acme["name"], acme["brand"]) == ("Acme", {"color": "#0b7a5c"})
    assert (acme["default_preferences"], acme["attributes"]) == (defaults, {"seats": 3})
    assert rpc.ListTenants(q="acm")["items"] == [rpc.GetTenant(id="acme")] == [acme]

    rpc.DeleteTenant(id="acme")
    assert [each["id"] for each in rpc.ListTenants()["items"]] == ["globex"]
    assert [each["tenant"] for each in rpc.ListInboxMessages(recipient="ada")["items"]] == [
        "globex"
    ]


def test_each_kind_of_send_takes_a_tenant_and_lists_filter_by_it(rpc, ada):
    rpc.SendNotification(**TO_ADA, tenant="acme")
    rpc.BatchSendNotification(items=[TO_ADA | {"tenant": "acme"}, TO_ADA])
    rpc.CreateInboxMessage(to={"id": "ada"}, tenant="globex", **HI)
    job = rpc.CreateFanoutJob(audience={"scope": "all_active_users"}, tenant="initech", **HI)

    assert job["job"]["tenant"] == "initech"
    assert [each["tenant"] for each in rpc.ListNotifications(tenant="acme")["items"]] == [
        "acme"
    ] * 2
    everywhere = {"count": "4", "unseen": "4", "tenants": {"acme": "2", "globex": "1"}}
    assert rpc.GetUnreadCount(recipient="ada") == everywhere
    assert rpc.using(x_tenant="acme").GetUnreadCount(recipient="ada")["count"] == "3"
    assert len(rpc.ListInboxMessages(recipient="ada", tenant="acme")["items"]) == 2
    assert rpc.MarkAllAsRead(recipient="ada", tenant="globex") == {"updated": "1"}


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("SendNotification", TO_ADA),
        ("CreateInboxMessage", {"to": {"id": "ada"}, **HI}),
        ("CreateFanoutJob", {"audience": {"scope": "all_active_users"}, **HI}),
        ("ListInboxMessages", {"recipient": "ada"}),
        ("MarkAllAsRead", {"recipient": "ada"}),
    ],
)
def test_an_empty_tenant_is_not_taken_for_all_of_them(rpc, ada, name, fields):
    assert rpc.refused(name, **fields, tenant="").fields.keys() == {"tenant"}


def test_a_choice_holds_in_the_callers_tenant(app, channel, rpc, api, ada):
    api.post("/types", {"code": "comment"}, expect=201)
    in_acme = Client(channel, mint_token(app, "ada", tenant="acme")[0])
    choice = {"comment": {"muted": True, "digest": WEEKLY}}

    chosen = in_acme.UpdatePreferences(types=choice)

    assert (chosen["tenant"], chosen["types"]) == ("acme", choice)
    (offered,) = chosen["available"]["types"]
    assert (offered["muted"], offered["digest"]["weekdays"]) == (True, ["mon"])
    assert rpc.using(x_tenant="acme").GetPreferences(recipient="ada") == chosen
    assert "types" not in rpc.using(x_tenant="globex").GetPreferences(recipient="ada")
    assert "types" not in rpc.GetPreferences(recipient="ada")
    crossing = in_acme.using(x_tenant="globex")
    assert crossing.refused("UpdatePreferences", types=choice).code == "PERMISSION_DENIED"

    for tenant in ("acme", "globex"):
        rpc.SendNotification(**TO_ADA, type="comment", tenant=tenant)
    assert in_acme.ListInboxMessages()["items"][0]["muted"] is True
    assert rpc.GetUnreadCount(recipient="ada") == {
        "count": "1",
        "unseen": "1",
        "tenants": {"globex": "1"},
    }


def test_a_send_key_keeps_watchers_and_reaches_them(app, rpc, rpc_for, make_recipient):
    people = ["ada", "bo", "cy"]
    for name in people:
        make_recipient(name)
    sender = rpc_for(app, [Scope.SEND])

    added = sender.AddWatchers(topic="doc:7", recipients=[*people, "nobody"])
    sender.RemoveWatchers(topic="doc:7", recipients=["cy"])
    sender.SendNotification(to=[{"watchers": {"topic": "doc:7", "exclude": ["bo"]}}], **HI)

    assert added == {"added": "3", "unknown": ["nobody"]}
    assert {each["id"] for each in rpc.ListWatchers(topic="doc:7")["items"]} == {"ada", "bo"}
    assert [name for name in people if rpc.GetUnreadCount(recipient=name)] == ["ada"]
    nameless = sender.refused("SendNotification", to=[{"watchers": {}}], **HI)
    assert nameless.fields.keys() == {"to.0.topic"}


def test_a_manage_key_makes_watchers_too_and_a_list_is_refused(app, api, rpc_for, ada):
    api.post("/topics", {"code": "news"}, expect=201)
    manager = rpc_for(app, [Scope.MANAGE])

    manager.AddWatchers(topic="doc:7", recipients=["ada"])

    assert api.get("/topics/doc:7", expect=200)["kind"] == "watchers"
    assert not AuditRecord.objects.filter(actor="key:grpc").exists()
    for name in ("AddWatchers", "RemoveWatchers"):
        assert manager.refused(name, topic="news", recipients=["ada"]).code == "CONFLICT"


def test_a_payload_alone_reaches_a_webhook(rpc, make_account, receiver, deliver):
    make_account("webhook", {"url": receiver.url}, code="crm")

    sent = rpc.SendNotification(
        to=[{"destination": {"account": "crm"}}], channels=["webhook"], payload={"order": 17}
    )
    deliver()

    assert sent["notification"]["payload"] == {"order": 17}
    assert [repr(each.json["data"]["payload"]) for each in receiver.received] == ["{'order': 17}"]


def test_x_tenant_on_a_send_needs_the_same_field(rpc, ada):
    inside = rpc.using(x_tenant="acme")
    calls = {
        "SendNotification": TO_ADA,
        "BatchSendNotification": {"items": [TO_ADA]},
        "CreateInboxMessage": {"to": {"id": "ada"}, **HI},
        "CreateFanoutJob": {"audience": {"scope": "all_active_users"}, **HI},
    }
    for method, fields in calls.items():
        assert inside.refused(method, **fields).code == "VALIDATION_ERROR"
    assert inside.SendNotification(**TO_ADA, tenant="acme")["notification"]["tenant"] == "acme"
