from datetime import timedelta

import pytest
from django.db.models.functions import Now
from django.utils import timezone

from core.models import Notification
from inbox.models import InboxMessage


def rows():
    return list(InboxMessage.objects.order_by("pk").values())


@pytest.mark.parametrize("first", ["unread", "read", "archive"])
def test_restoring_gives_back_the_row_as_it_was(first, ada, inbox, make_message):
    path = f"/messages/{make_message(ada).pk}"
    shown = inbox.post(f"{path}/{first}", expect=200)
    before = rows()

    inbox.delete(f"{path}?undoable=true", expect=204)
    deleted_at = InboxMessage.objects.get().deleted_at
    inbox.delete(f"{path}?undoable=true", expect=204)
    assert InboxMessage.objects.get().deleted_at == deleted_at > before[0]["sent_at"]
    inbox.get(path, expect=404)

    assert [inbox.post(f"{path}/restore", expect=200) for _ in range(2)] == [shown, shown]
    assert rows() == before


@pytest.mark.parametrize("queries", [[""], ["", "?undoable=true"], ["?undoable=true", ""]])
def test_a_plain_delete_is_final(queries, ada, inbox, make_message):
    path = f"/messages/{make_message(ada).pk}"
    for query in queries:
        inbox.delete(path + query, expect=204)
    inbox.post(f"{path}/restore", expect=404)
    assert InboxMessage.objects.get().deleted_at
    assert inbox.titles() == []


def test_nothing_is_restored_after_an_hour_or_a_recall(ada, inbox, make_message, let_time_pass):
    old, recalled = make_message(ada), make_message(ada)
    inbox.delete(f"/messages/{old.pk}?undoable=true", expect=204)
    let_time_pass(minutes=61)
    inbox.delete(f"/messages/{recalled.pk}?undoable=true", expect=204)
    Notification.objects.filter(pk=recalled.notification_id).update(recalled_at=Now())
    for row in (old, recalled):
        inbox.post(f"/messages/{row.pk}/restore", expect=404)
    assert {row["folder"] for row in rows()} == {"deleted"}


def test_only_its_owner_undoes(ada, inbox, api, make_message, make_recipient, as_recipient):
    make_recipient("bob")
    make_message(ada, tenant="acme")
    path = f"/messages/{make_message(ada, tenant='acme').pk}"
    token = inbox.post("/messages/read-all", {"undoable": True}, expect=200)["undo_token"]
    inbox.delete(f"{path}?undoable=true", expect=204)
    before = rows()

    for headers in ({"X-Recipient": "bob"}, {"X-Recipient": "ada", "X-Tenant": "globex"}):
        api.post(f"{path}/restore", headers=headers, expect=404)
        api.post("/messages/read-all/undo", {"undo_token": token}, headers=headers, expect=200)
    assert rows() == before


def test_undoing_read_all_leaves_other_reads(ada, inbox, make_message):
    earlier, again, _ = (make_message(ada, title) for title in ("Earlier", "Again", "Marked"))
    inbox.post(f"/messages/{earlier.pk}/read", expect=200)
    marked = inbox.post("/messages/read-all", {"undoable": True}, expect=200)
    for verb in ("unread", "read"):
        inbox.post(f"/messages/{again.pk}/{verb}", expect=200)
    make_message(ada, "Later")
    inbox.post("/messages/read-all", expect=200)

    undo = {"undo_token": marked["undo_token"]}
    undone = [inbox.post("/messages/read-all/undo", undo, expect=200) for _ in range(2)]

    assert (marked["updated"], undone) == (2, [{"updated": 1}, {"updated": 0}])
    assert inbox.titles(unread="true") == ["Marked"]


def test_undoing_read_all_keeps_muted_and_unseen(ada, inbox, make_message):
    make_message(ada)
    InboxMessage.objects.filter(pk=make_message(ada).pk).update(muted=True)
    before = rows()
    token = inbox.post("/messages/read-all", {"undoable": True}, expect=200)["undo_token"]
    inbox.post("/messages/read-all/undo", {"undo_token": token}, expect=200)
    assert rows() == before


@pytest.mark.parametrize("token", ["", "x", "-1", "9" * 18, "1\n"])
def test_a_malformed_token_is_refused(token, inbox):
    assert "undo_token" in str(
        inbox.post("/messages/read-all/undo", {"undo_token": token}, expect=400)
    )


@pytest.mark.parametrize(
    "filters",
    [
        {"q": "invoice"},
        {"q": "hidden"},
        {"q": "invoice", "section": "activity"},
        {"type": "bill"},
        {"related_type": "order", "related_id": "7"},
        {"archived": True},
        {"unread": True},
    ],
    ids=str,
)
def test_read_all_marks_what_the_same_list_shows(filters, ada, inbox, make_message):
    make_message(ada, "Invoice", type="bill")
    make_message(ada, "Paid invoice", section="activity", related_type="order", related_id="7")
    make_message(ada, "{% if a %}Your invoice{% else %}hidden{% endif %}", data={"a": True})
    make_message(ada, "Not hidden")
    InboxMessage.objects.filter(pk=make_message(ada, "Muted").pk).update(muted=True)
    inbox.post(f"/messages/{make_message(ada, 'Old invoice').pk}/archive", expect=200)
    shown = {int(each["id"]) for each in inbox.get("/messages", expect=200, **filters)["items"]}

    assert inbox.post("/messages/read-all", filters, expect=200) == {"updated": len(shown)}
    assert {row["id"] for row in rows() if row["read_at"]} == shown != set()


def test_a_snooze_must_end_before_the_message_expires(ada, inbox, make_message):
    expiry = timezone.now() + timedelta(hours=1)
    path = f"/messages/{make_message(ada, expires_at=expiry).pk}/snooze"
    refusal = inbox.post(path, {"until": expiry.isoformat()}, expect=400)
    assert "before the message expires" in str(refusal)
    assert inbox.badge() == 1
    inbox.post(path, {"until": (expiry - timedelta(seconds=1)).isoformat()}, expect=200)


def test_snoozed_messages_are_listed_and_can_be_woken(ada, inbox, make_message):
    soon, late = make_message(ada, "Soon"), make_message(ada, "Late")
    awake = make_message(ada, "Awake")
    scheduled = make_message(ada, "Scheduled", send_at=timezone.now() + timedelta(days=1))
    for row, year in ((soon, 2998), (late, 2999)):
        until = f"{year}-01-01T00:00:00Z"
        snoozed = inbox.post(f"/messages/{row.pk}/snooze", {"until": until}, expect=200)
        assert snoozed["snoozed_until"] == until
    assert inbox.titles(snoozed="true") == ["Late", "Soon"]
    assert inbox.titles(snoozed="true", q="soon") == ["Soon"]

    for row in (soon, awake):
        assert inbox.post(f"/messages/{row.pk}/unsnooze", expect=200)["snoozed_until"] is None
    inbox.post(f"/messages/{scheduled.pk}/unsnooze", expect=404)

    assert (inbox.titles(), inbox.titles(snoozed="true")) == (["Soon", "Awake"], ["Late"])
