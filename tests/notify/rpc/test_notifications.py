import base64

import grpc
import pytest

from core.models import Attachment, Notification, Recipient
from tests.notify.rpc.client import request_for

HELLO = {"to": [{"id": "ada"}], "content": {"title": "Hello"}, "channels": ["in_app"]}


def test_a_send_stores_what_the_same_send_over_rest_does(rpc, api, ada, mailbox):
    shared = {
        "type": "order.shipped",
        "content": {
            "title": "订单 17",
            "action": {"type": "url", "param": "https://example.com/17"},
            "card": {"fields": [{"label": "Note", "value": ""}]},
            "overrides": {"push": {"badge": 0, "data": {"order": 17}}, "email": {"summary": ""}},
        },
        "attachments": [{"filename": "a.bin", "data": base64.b64encode(b"\0\xff").decode()}],
        "channels": ["email"],
        "inbox": False,
        "priority": "high",
        "expires_at": "2999-01-31T09:00:00.250Z",
        "related": {"type": "order", "id": "17"},
        "metadata": {"sizes": [1, 2.5, None, True], "empty": {}},
    }
    guest, bob = {"email": "guest@example.com"}, {"id": "bob", "email": "bob@example.com"}
    by_rpc = rpc.using(idempotency_key="first").SendNotification(
        to=[{"id": "ada"}, {"id": "nobody"}, {"address": guest}, {"recipient": bob}],
        sender={"id": "ada"},
        **shared,
    )["notification"]

    body = {"to": ["ada", "nobody", guest, bob], "sender": "ada", **shared}
    repeat = api.post("/notifications", body, headers={"Idempotency-Key": "first"}, expect=200)

    assert repeat["id"] == by_rpc["id"]
    assert by_rpc["counts"] == {"pending": "3"}
    assert [each["recipient"] for each in by_rpc["skipped"]] == ["nobody"]
    assert by_rpc["sender"] == {"id": "ada", "name": "Ada"}
    for name in ("content", "metadata", "related", "expires_at"):
        assert by_rpc[name] == shared[name]
    assert bytes(Attachment.objects.get().data) == b"\0\xff"


def test_a_repeat_sends_nothing_and_another_body_conflicts(rpc, ada):
    keyed = rpc.using(idempotency_key="once")
    first = keyed.SendNotification(**HELLO)

    assert keyed.SendNotification(**HELLO) == first | {"repeated": True}
    refusal = keyed.refused("SendNotification", **HELLO, group="other")
    assert refusal[:2] == ("ALREADY_EXISTS", "REQUEST_CONFLICT")
    assert Notification.objects.count() == 1


def test_a_whole_number_in_data_is_printed_without_a_fraction(rpc, ada, make_template):
    make_template("order", {"title": "Order {{ id }}: {{ total }}"})

    data = {"id": 17, "total": 9.5, "huge": 1e300}
    rpc.SendNotification(to=[{"id": "ada"}], template="order", data=data)

    assert rpc.ListInboxMessages(recipient="ada")["items"][0]["title"] == "Order 17: 9.5"


def test_clear_empties_a_field_of_a_recipient(rpc, ada):
    rpc.SendNotification(**HELLO | {"to": [{"recipient": {"id": "ada", "clear": ["phone"]}}]})

    assert Recipient.objects.values_list("name", "phone").get() == ("Ada", "")


def test_a_bad_item_of_a_batch_stops_no_other(rpc, ada):
    bad = HELLO | {"priority": "now", "attachments": [{"filename": "a", "data": "AA=="}]}
    keyed = rpc.using(idempotency_key="batch")

    result = keyed.BatchSendNotification(items=[bad, HELLO], group="g")

    assert result["ids"] == ["", str(Notification.objects.get(group="g").pk)]
    assert [each["code"] for each in result["failed"]] == ["VALIDATION_ERROR"]
    assert keyed.BatchSendNotification(items=[bad, HELLO], group="g")["repeated"]


def test_lists_are_filtered_and_paged(rpc, ada, send):
    ids = [send(group="g")["id"] for _ in range(3)]
    send()

    first = rpc.ListNotifications(group="g", page_size=2, include_total=True)
    last = rpc.ListNotifications(group="g", page_token=first["next_page_token"])

    assert [each["id"] for each in first["items"] + last["items"]] == ids[::-1]
    assert (first["total"], last.keys()) == ("3", {"items"})
    stale = rpc.refused("ListNotifications", page_token=first["next_page_token"])
    assert stale[:2] == ("INVALID_ARGUMENT", "PAGE_TOKEN_INVALID")


def test_each_way_of_marking_lowers_the_count(rpc_as, ada, make_message):
    a, b, c, d, _ = (make_message(ada) for _ in range(5))
    rpc = rpc_as("ada")

    assert rpc.MarkAsRead(notification_id=str(a.notification_id))["id"] == str(a.pk)
    assert rpc.MarkAsRead(message_id=str(b.pk))["read"]
    assert rpc.GetUnreadCount() == {"count": "3", "unseen": "3"}
    assert rpc.BatchMarkAsRead(
        notification_ids=[str(c.notification_id), "x"], message_ids=[str(d.pk), str(a.pk)]
    ) == {"updated": "2"}
    assert rpc.MarkAllAsRead(before="2000-01-01T00:00:00Z") == {}
    assert rpc.MarkAllAsRead() == {"updated": "1"}
    assert rpc.refused("MarkAsRead").fields.keys() == {"notification_id"}


def test_search_needs_words_and_finds_chinese(rpc_as, ada, make_message):
    make_message(ada, "期末考试安排")
    make_message(ada, "Other")

    [found] = rpc_as("ada").SearchNotifications(q="考试")["items"]

    assert found["title"] == "期末考试安排"
    assert rpc_as("ada").refused("SearchNotifications", q=" ").fields.keys() == {"q"}


def test_a_recall_hides_the_message_once(rpc, ada):
    which = {"notification_id": rpc.SendNotification(**HELLO)["notification"]["id"]}

    assert rpc.RecallNotification(**which, reason="Typo") == {"recalled": "1"}
    again = rpc.refused("RecallNotification", **which)
    assert again[:2] == ("FAILED_PRECONDITION", "BUSINESS_ERROR")
    read = rpc.refused("MarkAsRead", recipient="ada", **which)
    assert read[:2] == ("NOT_FOUND", "MESSAGE_RECALLED")


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"to": []}, "to"),
        ({"to": [{}]}, "to.0"),
        ({"to": [{"recipient": {"email": "a@example.com"}}]}, "to.0.id"),
        ({"to": [{"address": {"email": "no"}}]}, "to.0.email"),
        ({"to": [{"recipient": {"id": "a", "clear": ["nmae"]}}]}, "to.0.clear"),
        ({"to": [{"recipient": {"id": "a", "name": "A", "clear": ["name"]}}]}, "to.0.clear"),
        ({"content": {"title": "a\0b"}}, "content.title"),
        ({"content": {"title": "Hi", "badge": 1}}, "content.badge"),
        ({"channels": ["fax"]}, "channels.0"),
        ({"metadata": nested(32)}, "metadata.a.a"),
    ],
)
def test_bad_input_is_named_by_its_field(rpc, change, field):
    refusal = rpc.refused("SendNotification", **HELLO | change)

    assert refusal[:2] == ("INVALID_ARGUMENT", "VALIDATION_ERROR")
    assert list(refusal.fields) == [field]


def test_what_json_could_not_say_is_refused(rpc):
    nan, late = request_for("SendNotification", HELLO), request_for("SendNotification", HELLO)
    nan.data["n"] = float("nan")
    late.send_at.seconds = 2**60
    from_a_newer_client = request_for("SendNotification", HELLO).SerializeToString() + b"\xf8\x07\1"

    raws = [nan.SerializeToString(), late.SerializeToString(), from_a_newer_client, b"\xff"]
    fields = [name for raw in raws for name in rpc.refused("SendNotification", raw).fields]

    assert fields == ["data.n", "send_at", "request", "request"]


def test_an_error_that_quotes_a_long_request_still_arrives(rpc):
    overrides = {f"{n}{'长' * 3000}": {} for n in range(30)}

    refusal = rpc.using(x_request_id="r" * 128).refused(
        "SendNotification", **HELLO, overrides=overrides
    )

    assert refusal.code == "VALIDATION_ERROR"
    assert refusal.message.startswith("overrides.0长")


def test_requests_are_bounded(rpc, ada):
    file = {"filename": "a", "data": base64.b64encode(bytes(10 * 2**20)).decode()}
    assert rpc.SendNotification(**HELLO, attachments=[file])["notification"]["id"]

    refusal = rpc.refused("GetUnreadCount", recipient="ada", section="s" * 2**18)
    assert refusal[:2] == ("RESOURCE_EXHAUSTED", "PAYLOAD_TOO_LARGE")
    with pytest.raises(grpc.RpcError) as caught:
        rpc.SendNotification(**HELLO, attachments=[file, file])
    assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_a_fault_of_ours_tells_nothing_of_itself(rpc, monkeypatch):
    monkeypatch.setattr("notify.templates.actions.list_templates", lambda *_: {}["secret"])

    refusal = rpc.refused("ListTemplates")

    assert refusal[:3] == ("INTERNAL", "INTERNAL_ERROR", "Something went wrong on our side.")


def test_the_request_id_is_echoed_and_the_trace_continued(rpc, ada):
    parent = f"00-{'a' * 32}-{'b' * 16}-01"
    raw = request_for("SendNotification", HELLO).SerializeToString()

    _, call = rpc.using(x_request_id="r-1", traceparent=parent).call_raw("SendNotification", raw)

    assert dict(call.trailing_metadata())["x-request-id"] == "r-1"
    assert Notification.objects.get().traceparent == parent


@pytest.mark.parametrize(("fields", "has_layout"), [({}, True), ({"clear": ["layout"]}, False)])
def test_clearing_the_layout_sends_plain_text(rpc, ada, fields, has_layout):
    rpc.SendNotification(**HELLO, **fields)
    settings = Notification.objects.get().snapshots.get().app_settings
    assert ("built_in_layout" in settings) is has_layout
