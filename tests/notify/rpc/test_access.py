"""Calls every RPC with credentials that must get nothing from it."""

import json
from typing import NamedTuple

import grpc
import pytest
from django.apps import apps
from django.urls import resolve

from core.api.views import RecipientView
from core.models import AuditRecord, Tenant
from core.vocabulary import Scope
from notify.preferences.topics import add_subscribers
from notify.templates.models import Layout, Partial
from tests.notify.rpc.client import METHODS, Client

SECRET = "zebra"
ADA = {"recipient": "ada"}
WORDS = {"content": {"title": "Hi"}}
SEND = {"to": [{"id": "ada"}], "channels": ["in_app"], **WORDS}
WATCHING = {"topic": "doc:7", "recipients": ["ada"]}


class Case(NamedTuple):
    route: str  # Its twin in REST, whose scope and kind of credential it must ask for.
    request: dict  # `$message` and `$notification` stand for Ada's.
    for_another_app: str = "OK"


CASES = {
    "SendNotification": Case("POST /notifications", SEND),
    "BatchSendNotification": Case("POST /notifications/batch", {"items": [SEND]}),
    "ListNotifications": Case("GET /notifications", ADA),
    "GetUnreadCount": Case("GET /messages/unread-count", ADA),
    "MarkAsRead": Case(
        "POST /messages/1/read", ADA | {"notification_id": "$notification"}, "NOT_FOUND"
    ),
    "BatchMarkAsRead": Case(
        "POST /messages/read",
        ADA | {"notification_ids": ["$notification"], "message_ids": ["$message"]},
    ),
    "MarkAllAsRead": Case("POST /messages/read-all", ADA),
    "UndoMarkAllAsRead": Case("POST /messages/read-all/undo", ADA | {"undo_token": "1"}),
    "MarkAllAsSeen": Case("POST /messages/seen-all", ADA),
    "SearchNotifications": Case("GET /messages", ADA | {"q": SECRET}),
    "RecallNotification": Case(
        "POST /notifications/1/recall", {"notification_id": "$notification"}, "NOT_FOUND"
    ),
    "GetPreferences": Case("GET /preferences", ADA),
    "UpdatePreferences": Case("PUT /preferences", ADA | {"types": {"*": {"enabled": False}}}),
    "CreateTemplate": Case("POST /templates", {"code": "new", "locales": {"en": {"title": "Hi"}}}),
    "GetTemplate": Case("GET /templates/a", {"code": "welcome"}, "NOT_FOUND"),
    "ListTemplates": Case("GET /templates", {}),
    "UpdateTemplate": Case("PATCH /templates/a", {"code": "welcome", "type": "a"}, "NOT_FOUND"),
    "DeleteTemplate": Case("DELETE /templates/a", {"code": "welcome"}, "NOT_FOUND"),
    "RenderTemplate": Case("POST /templates/a/render", {"code": "welcome"}, "NOT_FOUND"),
    "CreateLayout": Case("POST /layouts", {"code": "new", "html": "{{ content }}"}),
    "GetLayout": Case("GET /layouts/a", {"code": "own"}, "NOT_FOUND"),
    "ListLayouts": Case("GET /layouts", {}),
    "UpdateLayout": Case("PATCH /layouts/a", {"code": "own", "name": "A"}, "NOT_FOUND"),
    "DeleteLayout": Case("DELETE /layouts/a", {"code": "own"}, "NOT_FOUND"),
    "CreatePartial": Case("POST /partials", {"code": "new", "source": "Hi"}),
    "GetPartial": Case("GET /partials/a", {"code": "own"}, "NOT_FOUND"),
    "ListPartials": Case("GET /partials", {}),
    "UpdatePartial": Case("PATCH /partials/a", {"code": "own", "name": "A"}, "NOT_FOUND"),
    "DeletePartial": Case("DELETE /partials/a", {"code": "own"}, "NOT_FOUND"),
    "ListMessageTabs": Case("GET /messages/tabs", ADA),
    "ListInboxMessages": Case("GET /messages", ADA),
    "MarkInboxMessageRead": Case(
        "POST /messages/1/read", ADA | {"message_id": "$message"}, "NOT_FOUND"
    ),
    "MarkInboxSectionRead": Case("POST /messages/read-all", ADA | {"section": "system"}),
    "DeleteInboxMessage": Case("DELETE /messages/1", ADA | {"message_id": "$message"}, "NOT_FOUND"),
    "RestoreInboxMessage": Case(
        "POST /messages/1/restore", ADA | {"message_id": "$message"}, "NOT_FOUND"
    ),
    "CreateInboxMessage": Case("POST /notifications", {"to": {"id": "ada"}, **WORDS}),
    "CreateFanoutJob": Case(
        "POST /broadcasts", {"audience": {"scope": "all_active_users"}, **WORDS}
    ),
    "PutTenant": Case("PUT /tenants/a", {"id": "acme", "attributes": {"plan": "team"}}),
    "GetTenant": Case("GET /tenants/a", {"id": "acme"}, "NOT_FOUND"),
    "ListTenants": Case("GET /tenants", {}),
    "DeleteTenant": Case("DELETE /tenants/a", {"id": "acme"}, "NOT_FOUND"),
    "AddWatchers": Case("POST /topics/a/subscribers", WATCHING),
    "RemoveWatchers": Case("DELETE /topics/a/subscribers", WATCHING, "NOT_FOUND"),
    "ListWatchers": Case("GET /topics/a/subscribers", {"topic": "doc:7"}, "NOT_FOUND"),
}


def test_every_rpc_has_a_case():
    assert CASES.keys() == METHODS.keys()


def attempt(client, name, request):
    try:
        return "OK", client.call(name, **request)
    except grpc.RpcError as error:
        return error.code().name, error.details()


def rows_of(app):
    models = [model for model in apps.get_models() if hasattr(model, "app_id")]
    owned = [model._base_manager.filter(app=app) for model in models]
    copies = apps.get_model("inbox.InboxMessage").objects.filter(recipient__app=app)
    watchers = apps.get_model("preferences.TopicMember").objects.filter(topic__app=app)
    return [list(rows.order_by("pk").values()) for rows in [*owned, copies, watchers]]


@pytest.mark.parametrize("name", METHODS)
def test_only_the_right_credentials_get_anything(
    name, app, other_app, channel, rpc_for, rpc_as, make_recipient, make_message, make_template
):
    message = make_message(
        make_recipient(preferences={"types": {SECRET: {"enabled": False}}}), SECRET
    )
    make_recipient(app=other_app)
    make_template("welcome", {"title": SECRET})
    Layout.objects.create(app=app, code="own", name=SECRET, html="{{ content }}")
    Partial.objects.create(app=app, code="own", source=SECRET)
    Tenant.objects.create(app=app, external_id="acme", name=SECRET)
    add_subscribers(app, "doc:7", ["ada"], kind="watchers")
    case = CASES[name]
    text = json.dumps(case.request).replace("$message", str(message.pk))
    request = json.loads(text.replace("$notification", str(message.notification_id)))
    verb, path = case.route.split()
    view = resolve(f"/api/v1{path}").func.view_class
    scope, *_ = scopes = getattr(view, verb.lower()).operation.scopes
    takes_tokens = issubclass(view, RecipientView)

    owner = rpc_for(app, [scope])
    strangers = [rpc_for(other_app), *[rpc_as("ada", other_app)] * takes_tokens]
    refused = [
        (Client(channel, None), "UNAUTHENTICATED"),
        (Client(channel, "nk_unknown"), "UNAUTHENTICATED"),
        (rpc_for(app, set(Scope.values) - set(scopes)), "PERMISSION_DENIED"),
        (rpc_as("bob"), "PERMISSION_DENIED" if takes_tokens else "UNAUTHENTICATED"),
    ]
    before = rows_of(app)

    for client, status in refused:
        assert attempt(client, name, request)[0] == status
    for client in strangers:
        status, answer = attempt(client, name, request)
        assert status == case.for_another_app
        assert SECRET not in json.dumps(answer)
        assert not {"count", "unread_count", "updated"} & set(answer)
    assert rows_of(app) == before

    assert attempt(owner, name, request)[0] == "OK"
    audited = AuditRecord.objects.filter(app=app, actor="key:grpc")
    assert audited.exists() == (scope == Scope.MANAGE)


def test_a_token_needs_no_recipient_and_a_key_does(rpc, rpc_as, ada, make_message):
    make_message(ada)

    assert rpc_as("ada").GetUnreadCount() == {"count": "1", "unseen": "1"}
    assert rpc_as("bob").GetUnreadCount() == {}
    assert rpc.refused("GetUnreadCount").fields.keys() == {"recipient"}


def test_the_rate_limit_says_how_long_to_wait(rpc, configure, monkeypatch):
    monkeypatch.setattr("core.redis.rate_limits.WINDOW_SECONDS", 10**9)
    configure(key_requests_per_minute=1)
    rpc.ListTemplates()

    refusal = rpc.refused("ListTemplates")

    assert refusal[:2] == ("RESOURCE_EXHAUSTED", "RATE_LIMIT_EXCEEDED")
    assert refusal.retry_seconds > 0
