from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from inbox import unread
from inbox.models import LONGEST_COMMIT, InboxMessage


@pytest.fixture
def badges(inbox):
    def read(**options):
        counts = inbox.get("/messages/unread-count", expect=200, **options)
        return counts["count"], counts["unseen"]

    return read


def see(inbox, body=None, **options):
    return inbox.post("/messages/seen-all", body, expect=200, **options)["updated"]


def test_seeing_clears_one_badge_until_the_next_message(ada, inbox, make_message, badges):
    row = make_message(ada)
    make_message(ada, section="activity")
    assert badges() == (2, 2)

    assert (see(inbox), see(inbox), badges()) == (2, 0, (2, 0))
    message = inbox.get(f"/messages/{row.pk}", expect=200)
    assert (message["seen"], message["read"]) == (True, False)
    assert message["seen_at"] > message["sent_at"]

    make_message(ada)
    assert (badges(), badges(section="activity")) == ((3, 1), (1, 0))
    assert inbox.get("/messages/tabs", expect=200)["unseen_count"] == 1


def test_a_read_message_is_seen(ada, inbox, make_message):
    message = inbox.post(f"/messages/{make_message(ada).pk}/read", expect=200)
    assert (message["seen"], message["seen_at"]) == (True, message["read_at"])


def test_before_spares_later_messages_and_never_reaches_the_future(
    ada, inbox, make_message, badges, let_time_pass
):
    make_message(ada)
    later = make_message(ada)
    assert (see(inbox, {"before": later.visible_at.isoformat()}), badges()) == (1, (2, 1))
    assert see(inbox, {"before": "2999-01-01T00:00:00Z"}) == 1
    make_message(ada)
    let_time_pass(hours=1)
    assert badges() == (3, 1)


def test_a_message_that_commits_late_is_unseen(ada, inbox, make_message, badges):
    make_message(ada)
    see(inbox)
    late = InboxMessage.objects.filter(pk=make_message(ada).pk)
    late.update(visible_at=F("visible_at") - timedelta(seconds=10))
    assert badges() == (2, 1)
    assert (see(inbox), badges()) == (1, (2, 0))


@pytest.mark.parametrize(("away", "back"), [("read", "unread"), ("archive", "unarchive")])
def test_one_that_returns_to_the_count_agrees_with_it(
    away, back, ada, inbox, make_message, badges, let_time_pass
):
    path = f"/messages/{make_message(ada).pk}"
    inbox.post(f"{path}/{away}", expect=200)
    make_message(ada)
    let_time_pass(hours=1)
    see(inbox)
    assert inbox.post(f"{path}/{back}", expect=200)["seen"] is True
    assert badges() == (2, 0)


def test_a_tenant_sees_only_its_own(app, ada, api, make_message, badges, let_time_pass):
    for tenant in ("", "acme", "globex"):
        make_message(ada, tenant=tenant)
    let_time_pass(hours=1)
    assert see(api, headers={"X-Recipient": "ada", "X-Tenant": "acme"}) == 2
    assert (badges(), badges(tenant="globex")) == ((3, 1), (1, 1))


def test_the_count_is_one_query_that_fetches_no_settled_row(ada, inbox, make_message, badges):
    make_message(ada)
    see(inbox)
    with CaptureQueriesContext(connection) as queries:
        badges()
    assert sum("inbox_" in each["sql"] for each in queries) == 1
    person = {"app_id": ada.app_id, "external_id": "ada", "longest_commit": LONGEST_COMMIT}
    with connection.cursor() as cursor:
        # With so few rows, the planner must be told that it has no better way.
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off")
        cursor.execute("DROP INDEX message_by_section, message_by_folder")
        cursor.execute("ALTER TABLE inbox_message DROP CONSTRAINT message_once_per_recipient")
        cursor.execute(f"EXPLAIN {unread.queries['count_few_unread']}", person)
        assert "Only Scan using message_unread on inbox_message message" in str(cursor.fetchall())


def test_the_sender_and_the_console_learn_of_it(api, ada, inbox, send, admin_client):
    sent = send("ada", channels=["in_app"])
    see(inbox)
    send("ada", channels=["in_app"])
    row, path = InboxMessage.objects.get(notification=sent["id"]), f"/notifications/{sent['id']}"
    inbox.delete(f"/messages/{row.pk}", expect=204)

    counts = api.get(path, expect=200)["counts"]
    assert (counts["inbox"], counts["seen"], counts["read"]) == (1, 1, 0)
    steps = api.get(f"{path}/explain", recipient="ada", expect=200)["steps"]
    assert [step["event"] for step in steps][-3:] == ["shown", "seen", "deleted"]
    listing = admin_client.get("/admin/inbox/inboxmessage/", {"seen": "1"})
    assert list(listing.context["cl"].result_list) == [row]
