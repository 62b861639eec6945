"""One person in two workspaces: what a token or a header of one tenant lets them see and change."""

import time

import jwt
import pytest

from core.auth.keys import issue_key
from core.auth.tokens import mint_token
from inbox import search, unread
from inbox.models import InboxMessage

pytestmark = pytest.mark.django_db


@pytest.fixture
def rows(ada, make_message):
    tenants = {"Acme": "acme", "Globex": "globex", "Everywhere": ""}
    return {name: make_message(ada, f"{name} news", tenant=id_) for name, id_ in tenants.items()}


@pytest.fixture
def call(client):
    def request(credential, path, body=None, method=None, **headers):
        headers = {"Authorization": f"Bearer {credential}", **headers}
        send = getattr(client, method or ("get" if body is None else "post"))
        return send(f"/api/v1{path}", body, content_type="application/json", headers=headers)

    return request


@pytest.fixture
def acme(api):
    return api.post("/recipients/ada/token", {"tenant": "acme"}, expect=200)["token"]


def names(response):
    return [item["title"].split()[0] for item in response.json()["items"]]


def test_a_tenant_s_token_lists_and_counts_its_messages_and_those_with_none(rows, call, acme):
    assert names(call(acme, "/messages")) == ["Everywhere", "Acme"]
    assert call(acme, "/messages?include_total=true").json()["total"] == 2
    assert call(acme, "/messages/unread-count").json() == {
        "count": 2,
        "unseen": 2,
        "tenants": {"acme": 1},
    }
    tabs = call(acme, "/messages/tabs").json()
    assert (tabs["unread_count"], tabs["sections"][0]["unread_count"]) == (2, 2)


@pytest.mark.parametrize("way", ["sample", "scan", "index", "cluster"])
def test_each_way_of_searching_keeps_to_the_tenant(rows, call, acme, monkeypatch, way):
    if way == "cluster":
        named = {row.notification_id for row in rows.values()}
        monkeypatch.setattr(search, "candidates", lambda *_: named)
    elif way != "sample":
        monkeypatch.setattr(search, "SAMPLE_SIZE", 1)
        monkeypatch.setattr(search, "COMMON_HITS", 1 if way == "scan" else 2)
    assert names(call(acme, "/messages?q=news")) == ["Everywhere", "Acme"]
    assert call(acme, "/messages?q=globex&include_total=true").json()["total"] == 0


@pytest.mark.parametrize("state", [{}, {"folder": "deleted"}, {"folder": "archive"}])
def test_another_tenant_s_message_is_not_found_by_any_route(rows, call, acme, state):
    theirs = InboxMessage.objects.filter(pk=rows["Globex"].pk)
    theirs.update(**state)
    before, path = theirs.values().get(), f"/messages/{rows['Globex'].pk}"
    answers = [
        call(acme, path),
        call(acme, path, method="delete"),
        call(acme, f"{path}/snooze", {"until": "2099-01-01T00:00:00Z"}),
        *(call(acme, f"{path}/{verb}", {}) for verb in ("read", "unread", "archive", "unarchive")),
    ]
    assert all(b"MESSAGE_NOT_FOUND" in answer.content for answer in answers)
    assert call(acme, "/messages/read", {"ids": [before["id"]]}).json() == {"updated": 0}
    assert names(call(acme, "/messages?archived=true")) == []
    assert call(acme, "/messages/read-all", {}).json() == {"updated": 2}
    assert theirs.values().get() == before


def test_without_a_tenant_the_person_sees_all_and_may_filter(rows, inbox):
    items = inbox.get("/messages", expect=200)["items"]
    assert [item["tenant"] for item in items] == [None, "globex", "acme"]
    assert inbox.get("/messages/unread-count", expect=200) == {
        "count": 3,
        "unseen": 3,
        "tenants": {"acme": 1, "globex": 1},
    }
    assert inbox.titles(tenant="globex") == ["Globex news"]
    assert inbox.badge(tenant="globex") == 1
    assert inbox.get("/messages/tabs", tenant="globex", expect=200)["unread_count"] == 1
    assert inbox.get("/messages/unread-count", section="activity", expect=200) == {
        "count": 0,
        "unseen": 0,
    }
    assert inbox.post("/messages/read-all", {"tenant": "globex"}, expect=200) == {"updated": 1}
    assert inbox.get("/messages/unread-count", expect=200) == {
        "count": 2,
        "unseen": 2,
        "tenants": {"acme": 1},
    }


def test_counts_name_the_tenants_with_the_most(ada, rows, make_message, inbox, monkeypatch):
    monkeypatch.setattr(unread, "MAX_COUNTED_TENANTS", 1)
    make_message(ada, tenant="globex")
    assert inbox.get("/messages/unread-count", expect=200) == {
        "count": 4,
        "unseen": 4,
        "tenants": {"globex": 2},
    }


def test_no_header_or_filter_changes_a_token_s_tenant(rows, call, acme):
    assert call(acme, "/messages", X_Tenant="globex").status_code == 403
    assert call(acme, "/messages", X_Tenant="").status_code == 400
    assert names(call(acme, "/messages", X_Tenant="acme")) == ["Everywhere", "Acme"]
    assert names(call(acme, "/messages?tenant=globex")) == []
    assert call(acme, "/messages/unread-count?tenant=globex").json() == {"count": 0, "unseen": 0}
    assert call(acme, "/messages/tabs?tenant=globex").json()["unread_count"] == 0
    assert call(acme, "/messages/read-all", {"tenant": "globex"}).json() == {"updated": 0}


def test_the_header_narrows_a_key_or_a_token_with_no_tenant(app, ada, rows, call, make_message):
    make_message(ada, "Café", tenant="café/1")
    for credential in (issue_key(app)[1], mint_token(app, "ada")[0]):
        answer = call(credential, "/messages", X_Recipient="ada", X_Tenant="caf%C3%A9%2F1")
        assert names(answer) == ["Café", "Everywhere"]


@pytest.mark.parametrize("header", ["", "%00", "%FF", "café", "t" * 256])
def test_a_malformed_header_is_refused(app, call, header):
    answer = call(issue_key(app)[1], "/messages", X_Recipient="ada", X_Tenant=header)
    assert answer.status_code == 400
    assert b"X-Tenant" in answer.content


def signed(app, tenant):
    claims = {"app": app.code, "sub": "ada", "exp": time.time() + 60, "tenant": tenant}
    return jwt.encode(claims, app.token_secret, "HS256")


@pytest.mark.parametrize("claim", [None, "", True, 1.5, ["acme"], {}, "a\0", "\ud800", "t" * 256])
def test_a_malformed_claim_is_refused(app, call, claim):
    answer = call(signed(app, claim), "/messages")
    assert answer.status_code == 401
    assert b"tenant claim" in answer.content


def test_a_claim_may_be_a_number(app, ada, rows, call, make_message):
    make_message(ada, "Zero", tenant="0")
    assert names(call(signed(app, 0), "/messages")) == ["Zero", "Everywhere"]


def test_no_token_is_made_for_an_empty_tenant(api):
    api.post("/recipients/ada/token", {"tenant": ""}, expect=400)


def test_a_browser_may_send_the_header(client):
    headers = {"Origin": "https://app.example", "Access-Control-Request-Method": "GET"}
    answer = client.options("/api/v1/messages", headers=headers)
    assert "x-tenant" in answer["Access-Control-Allow-Headers"]
