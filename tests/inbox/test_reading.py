from datetime import timedelta
from urllib.parse import quote

import jwt
import pytest
from django.utils import timezone

from core.models import Notification, Snapshot
from inbox.models import InboxMessage
from inbox.writer import NewMessage, post

HOUR = timedelta(hours=1)
CHAT_SECTION = {"code": "user", "titles": {"zh-CN": "私信"}, "source": "tencent_im_sdk"}


def set_on_header(message, **fields):
    Notification.objects.filter(pk=message.notification_id).update(**fields)


def test_a_message_has_the_contracts_fields(ada, inbox, make_message):
    content = {
        "title": "Order 17",
        "summary": "Shipped",
        "body": "For email",
        "action": {"type": "url", "param": "https://example.com/17"},
        "overrides": {"in_app": {"body": "It arrives on Friday."}},
    }
    sender = {"id": "bob", "name": "Bob"}
    row = make_message(
        ada, content, type="order", sender=sender, related_type="order", related_id="17"
    )
    message = inbox.get(f"/messages/{row.pk}", expect=200)
    assert inbox.get("/messages", expect=200) == {"items": [message], "next_page_token": None}
    assert message == {
        "id": str(row.pk),
        "notification_id": str(row.notification_id),
        "section": "system",
        "type": "order",
        "title": "Order 17",
        "summary": "Shipped",
        "body": "It arrives on Friday.",
        "body_html": None,
        "icon_url": None,
        "image_url": None,
        "action": content["action"],
        "card": None,
        "priority": "normal",
        "sender": sender,
        "group": None,
        "related": {"type": "order", "id": "17"},
        "metadata": {},
        "read": False,
        "read_at": None,
        "seen": False,
        "seen_at": None,
        "snoozed_until": None,
        "deleted_at": None,
        "muted": False,
        "tenant": None,
        "archived": False,
        "sent_at": row.sent_at.isoformat().replace("+00:00", "Z"),
        "expires_at": None,
    }


def test_filters(ada, inbox, make_message):
    make_message(ada, "A", type="order", related_type="order", related_id="1")
    make_message(ada, "B", section="activity", related_type="order", related_id="2")
    inbox.post(f"/messages/{make_message(ada, 'C').pk}/read", expect=200)
    assert inbox.titles() == ["C", "B", "A"]
    assert inbox.titles(section="activity") == ["B"]
    assert inbox.titles(type="order") == ["A"]
    assert inbox.titles(related_type="order") == inbox.titles(unread="true") == ["B", "A"]
    assert inbox.titles(related_type="order", related_id="2") == ["B"]
    assert inbox.titles(unread="false") == ["C"]


def test_messages_that_share_a_time_are_each_listed_once_while_more_arrive(
    app, ada, inbox, make_message
):
    notifications = Notification.objects.bulk_create(Notification(app=app) for _ in range(500))
    snapshots = Snapshot.objects.bulk_create(
        Snapshot(notification=each, content={"title": "Old"}) for each in notifications
    )
    post([NewMessage(each.notification, each.pk, ada.pk) for each in snapshots])
    assert InboxMessage.objects.values("visible_at").distinct().count() == 1
    expected = [str(pk) for pk in InboxMessage.objects.order_by("-pk").values_list("pk", flat=True)]

    listed, token = [], ""
    while token is not None:
        page = inbox.get("/messages", page_token=token, expect=200)
        listed += [item["id"] for item in page["items"]]
        token = page["next_page_token"]
        make_message(ada, "New")
    assert listed == expected


def test_a_page_token_is_tied_to_its_recipient_and_filters(
    ada, inbox, make_message, make_recipient, as_recipient
):
    make_message(ada), make_message(ada), make_recipient("bob")
    token = inbox.get("/messages", page_size=1, expect=200)["next_page_token"]
    for api, query in [(inbox, {"unread": "true"}), (as_recipient("bob"), {})]:
        error = api.get("/messages", page_token=token, expect=400, **query)
        assert error["code"] == "PAGE_TOKEN_INVALID"


def test_hidden_messages_are_in_no_list_or_count_and_their_rows_stay(
    ada, inbox, make_message, let_time_pass
):
    now = timezone.now()
    expired = make_message(ada, "Expired", expires_at=now + HOUR)
    let_time_pass(hours=2)
    scheduled = make_message(ada, "Scheduled", send_at=now + HOUR)
    recalled, deleted, snoozed = (make_message(ada, title) for title in "RDS")
    make_message(ada, "Shown", expires_at=now + HOUR)
    set_on_header(recalled, recalled_at=timezone.now(), recall_reason="A secret")
    inbox.delete(f"/messages/{deleted.pk}", expect=204)
    inbox.post(f"/messages/{snoozed.pk}/snooze", {"until": (now + HOUR).isoformat()}, expect=200)

    assert inbox.titles() == ["Shown"]
    assert inbox.titles(archived="true") == []
    assert inbox.badge() == inbox.get("/messages/tabs", expect=200)["unread_count"] == 1
    assert inbox.get("/messages", include_total="true", expect=200)["total"] == 1
    assert InboxMessage.objects.count() == 6
    for gone in (expired, scheduled, deleted):
        assert inbox.get(f"/messages/{gone.pk}", expect=404)["code"] == "MESSAGE_NOT_FOUND"
    error = inbox.get(f"/messages/{recalled.pk}", expect=404)
    assert error["code"] == "MESSAGE_RECALLED"
    assert "secret" not in str(error)


def test_cancelling_hides_only_the_copies_that_were_not_yet_due(
    ada, inbox, make_message, let_time_pass
):
    now = timezone.now()
    make_message(ada, "Due")
    waiting = make_message(ada, "Waiting", send_at=now + 2 * HOUR)
    let_time_pass(hours=3)
    Notification.objects.update(cancelled_at=now - 2 * HOUR)
    assert (inbox.titles(), inbox.badge()) == (["Due"], 1)
    inbox.get(f"/messages/{waiting.pk}", expect=404)


def test_a_scheduled_message_appears_on_top_and_unread_after_newer_ones_were_read(
    ada, inbox, make_message, let_time_pass
):
    make_message(ada, "Scheduled", send_at=timezone.now() + HOUR)
    make_message(ada, "Newer")
    assert inbox.post("/messages/read-all", expect=200) == {"updated": 1}
    let_time_pass(hours=2)
    assert inbox.titles() == ["Scheduled", "Newer"]
    assert inbox.titles(unread="true") == ["Scheduled"]


def test_an_edit_changes_what_is_shown(ada, inbox, make_message):
    row = make_message(ada, "Typo")
    edit = Snapshot.objects.create(notification_id=row.notification_id, content={"title": "Edited"})
    set_on_header(row, edited_snapshot=edit)
    assert inbox.titles() == ["Edited"]


def test_a_template_is_rendered_with_the_rows_values(ada, inbox, make_message):
    source = "{{ name }}: order {{ id }}"
    make_message(ada, source, data={"id": 7}, values={"name": "O'Neil & <Co>"})
    make_message(ada, source, data={}, type="broken")
    assert inbox.titles() == ["broken", "O'Neil & <Co>: order 7"]


def test_tabs_count_each_section_and_speak_the_recipients_language(app, ada, inbox, make_message):
    app.sections.append(CHAT_SECTION)
    app.save()
    make_message(ada), make_message(ada), make_message(ada, section="activity")
    assert inbox.get("/messages/tabs", expect=200) == {
        "sections": [
            {"section": "system", "title": "System", "unread_count": 2, "source": "notify"},
            {"section": "activity", "title": "Activity", "unread_count": 1, "source": "notify"},
            {"section": "user", "title": "私信", "unread_count": 0, "source": "tencent_im_sdk"},
        ],
        "unread_count": 3,
        "unseen_count": 3,
    }
    assert inbox.badge(section="activity") == 1
    ada.locale = "zh-Hans-CN"
    ada.save()
    assert inbox.get("/messages/tabs", expect=200)["sections"][0]["title"] == "系统"
    assert inbox.get("/messages/tabs", locale="fi", expect=200)["sections"][0]["title"] == "系统"
    assert inbox.get("/messages/tabs", locale="en_GB").json()["sections"][0]["title"] == "System"


@pytest.mark.parametrize("section", ["user", "nope"])
def test_an_external_or_unknown_section_is_refused(section, app, inbox):
    app.sections.append(CHAT_SECTION)
    app.save()
    errors = [
        inbox.get("/messages", section=section, expect=400),
        inbox.get("/messages/unread-count", section=section, expect=400),
        inbox.post("/messages/read-all", {"section": section}, expect=400),
    ]
    assert {error["code"] for error in errors} == {"INVALID_SECTION"}


def test_someone_who_is_not_stored_has_an_empty_inbox(ada, make_message, as_recipient):
    make_message(ada)
    stranger = as_recipient("new")
    assert stranger.get("/messages", expect=200)["items"] == []
    assert stranger.get("/messages/tabs", expect=200)["unread_count"] == 0
    assert stranger.post("/messages/read-all", expect=200) == {"updated": 0}


@pytest.mark.parametrize("external_id", ["42", "auth0|5f7c", "a.b@example.com", "org/7", "李 雷"])
def test_any_id_works_with_a_token_and_with_a_key(
    external_id, api, as_recipient, make_recipient, make_message
):
    row = make_message(make_recipient(external_id))
    header = {"X-Recipient": quote(external_id, safe="")}
    assert api.get("/messages/unread-count", headers=header, expect=200) == {
        "count": 1,
        "unseen": 1,
    }
    assert as_recipient(external_id).post(f"/messages/{row.pk}/read", expect=200)["read"]


def test_a_number_in_a_token_is_the_same_person_as_its_text(app, api, make_recipient, make_message):
    make_message(make_recipient("42"))
    token = jwt.encode({"app": app.code, "sub": 42, "exp": timezone.now() + HOUR}, app.token_secret)
    header = {"Authorization": f"Bearer {token}"}
    assert api.get("/messages/unread-count", headers=header, expect=200) == {
        "count": 1,
        "unseen": 1,
    }


@pytest.mark.parametrize("size", [1, 20])
@pytest.mark.parametrize(
    ("path", "queries"),
    # Nothing has been listed yet, so each message is loaded. A search adds its sample and limit.
    [("/messages", 4), ("/messages/tabs", 3), ("/messages/unread-count", 1), ("/messages?q=h", 8)],
)
def test_query_counts_are_flat(
    path, queries, size, ada, inbox, make_message, django_assert_num_queries, monkeypatch
):
    monkeypatch.setattr("core.auth.tokens.MAX_LAG_SECONDS", 60)
    for _ in range(size):
        make_message(ada, "Hello")
    inbox.badge()
    with django_assert_num_queries(queries):
        inbox.get(path, expect=200)
