"""A muted type's copies are listed, raise no badge, and are not read."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from core.models import Tenant
from inbox.models import InboxMessage

pytestmark = pytest.mark.django_db

MUTED = {"types": {"like": {"muted": True}}}
UNMUTED = {"types": {"like": {"muted": False}}}


@pytest.fixture
def send(api):
    def post(kind="like", to="ada", **fields):
        body = {"to": to, "type": kind, "channels": ["in_app"], "content": {"title": kind}}
        return api.post("/notifications", body | fields, expect=202)

    return post


@pytest.fixture
def muting(api, inbox):
    inbox.put("/preferences", MUTED, expect=200)


def muted_people(notification_id):
    copies = InboxMessage.objects.filter(notification=notification_id, muted=True)
    return sorted(copies.values_list("recipient__external_id", flat=True))


def test_a_muted_copy_is_listed_but_neither_counted_nor_read(muting, send, inbox, api):
    liked = send()
    send("reply")

    items = inbox.get("/messages", expect=200)["items"]
    assert [(each["muted"], each["read"]) for each in items] == [(False, False), (True, False)]
    assert inbox.badge() == inbox.get("/messages/tabs", expect=200)["unread_count"] == 1
    assert (inbox.titles(unread="true"), inbox.titles(unread="false")) == (["reply"], ["like"])
    assert api.get(f"/notifications/{liked['id']}", expect=200)["counts"]["read"] == 0
    inbox.post(f"/messages/{items[1]['id']}/read", expect=200)
    assert api.get(f"/notifications/{liked['id']}", expect=200)["counts"]["read"] == 1


def test_a_mandatory_notification_is_not_muted(muting, send, inbox):
    send(mandatory=True)
    assert inbox.badge() == 1


@pytest.mark.parametrize("was_read", [False, True])
def test_marking_it_unread_makes_it_count(muting, send, inbox, was_read):
    send()
    if was_read:
        assert inbox.post("/messages/read-all", expect=200) == {"updated": 1}
    answer = inbox.post(f"/messages/{InboxMessage.objects.get().pk}/unread", expect=200)
    assert (answer["muted"], inbox.badge()) == (False, 1)


def test_a_snoozed_one_returns_with_a_badge(muting, send, inbox):
    send()
    row = InboxMessage.objects.get()
    inbox.post(f"/messages/{row.pk}/snooze", {"until": "2099-01-01T00:00:00Z"}, expect=200)
    InboxMessage.objects.update(visible_at=row.visible_at)
    assert inbox.badge() == 1


def test_muting_in_one_tenant_leaves_the_others(ada, api, send, inbox):
    headers = {"X-Recipient": "ada", "X-Tenant": "acme"}
    api.put("/preferences", MUTED, headers=headers, expect=200)
    send(tenant="acme")
    send(tenant="globex")
    assert inbox.get("/messages/unread-count", expect=200) == {
        "count": 1,
        "unseen": 1,
        "tenants": {"globex": 1},
    }


@pytest.mark.parametrize("title", ["Sale", "Sale, {{ recipient.name }}"])
@pytest.mark.parametrize(("default", "muted"), [({}, ["quiet0"]), (MUTED, ["quiet0", "u0"])])
def test_a_broadcast_follows_each_person_and_the_tenant_s_default(
    app, make_people, make_template, broadcast, title, default, muted
):
    Tenant.objects.create(app=app, external_id="acme", default_preferences=default)
    make_people(1)
    make_people(1, "quiet", preferences=MUTED)
    make_people(1, "loud", preferences=UNMUTED)
    make_template("sale", {"title": title})

    job = broadcast(type="like", tenant="acme", template="sale")

    assert muted_people(job["notification_id"]) == muted
    assert list(InboxMessage.objects.values_list("tenant", flat=True)) == ["acme"] * 3
    assert job["counts"]["read"] == 0


def test_a_workflow_takes_a_muted_copy_for_unread(muting, api, inbox, make_workflow, advance):
    make_workflow(
        {"name": "first", "send": {"channels": ["in_app"], "template": "note"}},
        {"delay": {"seconds": 60}},
        {"if": "not steps.first.read", "send": {"channels": ["in_app"], "template": "note"}},
    )
    trigger = {"to": "ada", "type": "like", "workflow": "flow", "tenant": "acme"}
    api.post("/notifications", trigger, expect=202)
    advance()
    advance(60)
    items = inbox.get("/messages", expect=200)["items"]
    assert [(each["muted"], each["tenant"]) for each in items] == [(True, "acme")] * 2


def test_muting_costs_no_query_for_each_recipient(make_people, send, broadcast):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            sent = send(to=people, tenant="acme")
            job = broadcast(type="like", tenant="acme")
        assert muted_people(sent["id"]) == muted_people(job["notification_id"]) == sorted(people)
        return len(captured)

    people = [each.external_id for each in make_people(2, preferences=MUTED)]
    queries()  # Fills the caches.
    queries()
    few = queries()
    people += [each.external_id for each in make_people(30, "more", preferences=MUTED)]
    assert queries() == few
