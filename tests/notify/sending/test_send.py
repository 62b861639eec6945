import base64
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from core.models import Attachment, Notification, Recipient, Snapshot
from inbox.models import InboxMessage
from notify.preferences.models import NotificationType
from outbox.models import Entry


def in_seconds(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def brief(notification):
    return [
        (e["recipient"], e["channel"], e["status"], e["reason"]) for e in notification["entries"]
    ]


def test_one_call_reaches_the_inbox_a_mailbox_and_a_webhook(
    api, send, as_recipient, make_account, smtp_server, receiver, deliver
):
    make_account("smtp", smtp_server.config)
    make_account("webhook", {"url": receiver.url})

    sent = send(
        {"id": "u1", "name": "Ada", "email": "ada@example.com"},
        type="order.shipped",
        content={"title": "Order 17 is on its way", "body": "It arrives on Friday."},
        channels=["email", "webhook"],
    )
    assert (sent["status"], sent["counts"]["inbox"], sent["counts"]["pending"]) == ("pending", 1, 2)
    deliver()

    [message] = as_recipient("u1").get("/messages", expect=200)["items"]
    assert message["title"] == "Order 17 is on its way"
    assert smtp_server.received[0].message["Subject"] == "Order 17 is on its way"
    assert receiver.received[0].json["data"]["recipient"] == "u1"
    stored = api.get(f"/notifications/{sent['id']}", expect=200)
    assert (stored["status"], stored["counts"]["sent"]) == ("sent", 2)


def test_the_answer_is_what_a_later_read_gives(api, send, ada, mailbox):
    sent = send(
        group="g",
        sender="ada",
        related={"type": "order", "id": 17},
        session_id="s",
        metadata={"a": [1]},
        expires_at=in_seconds(60),
    )

    assert sent["sender"] == {"id": "ada", "name": "Ada", "avatar_url": None}
    assert sent["related"] == {"type": "order", "id": "17"}
    assert sent.pop("entries")
    assert api.get(f"/notifications/{sent['id']}", expect=200) == sent


def test_every_kind_of_target(send, ada, make_recipient, mailbox, make_account):
    make_recipient("gone", active=False)
    make_account("mailbox", code="ops", channel="chat")

    sent = send(
        [
            *("ada", {"id": "ada", "name": "Ada L."}, {"email": "ADA@example.com"}),
            *(42, {"id": "42"}, "nobody", "gone"),
            *({"email": "guest@example.com"}, {"email": "guest@EXAMPLE.com"}),
            {"account": "ops", "address": "C0123"},
        ]
    )

    assert brief(sent) == [
        ("ada", "email", "pending", None),
        ("42", "email", "suppressed", "no_address"),
        (None, "email", "pending", None),
        (None, "chat", "pending", None),
    ]
    assert sent["skipped"] == [
        {"recipient": "nobody", "reason": "unknown"},
        {"recipient": "gone", "reason": "inactive"},
    ]
    assert sent["counts"]["inbox"] == 2
    assert Recipient.objects.get(external_id="ada").name == "Ada L."


def test_a_channel_that_cannot_be_served_leaves_its_reason(send, ada):
    sent = send(channels=["email", "webhook"], inbox=False)

    assert [entry["reason"] for entry in sent["entries"]] == ["no_account", "no_account"]
    assert sent["status"] == "suppressed"


def test_in_app_alone_means_the_inbox_only(send, ada, mailbox):
    sent = send(channels=["in_app"])

    assert (sent["status"], sent["entries"], sent["counts"]["inbox"]) == ("sent", [], 1)


def test_channels_come_from_the_template_then_the_type_then_the_app(api, send, ada, make_template):
    api.post("/types", {"code": "alert", "channels": ["sms"], "section": "activity"}, expect=201)
    make_template("plain", {"title": "Hi"}, type="alert")
    make_template("chatty", {"title": "Hi"}, type="alert", channels=["chat"])

    assert send()["channels"] == ["in_app", "email"]
    assert send(template="plain")["channels"] == ["sms"]
    assert send(template="chatty")["channels"] == ["chat"]
    assert send(template="chatty", channels=["push"])["channels"] == ["push"]
    assert send(template="plain")["section"] == "activity"


def test_a_type_is_registered_on_first_use_unless_types_are_strict(api, send, ada):
    send(type="invoice")
    api.patch("/app", {"strict_types": True}, expect=200)

    send(type="invoice")
    assert "type" in send(type="invoyce", expect=400)["details"]
    assert [t["code"] for t in api.get("/types", expect=200)["items"]] == ["invoice"]


def test_a_template_is_stored_once_a_locale_with_each_persons_values(
    send, make_template, as_recipient
):
    locales = {
        "en": {"title": "{{ recipient.name }}: {{ n }}"},
        "zh": {"title": "{{ recipient.name }}:{{ n }} 件"},
    }
    make_template("count", locales=locales, default_locale="en")

    send(
        [
            {"id": "a", "name": "Ann"},
            {"id": "b", "name": "Bo", "locale": "zh_CN", "data": {"n": 2}},
            {"id": "c", "name": "Cy", "locale": "fr"},
        ],
        template="count",
        data={"n": 1},
    )

    titles = [as_recipient(x).get("/messages", expect=200)["items"][0]["title"] for x in "abc"]
    assert titles == ["Ann: 1", "Bo:2 件", "Cy: 1"]
    assert Snapshot.objects.count() == 2
    assert Recipient.objects.get(external_id="b").attributes == {}


def test_a_missing_variable_is_named_and_nothing_is_written(send, make_template):
    make_template("welcome", {"title": "Hi {{ nickname }}"})

    error = send({"id": "new"}, template="welcome", type="fresh", expect=422)

    assert error["code"] == "TEMPLATE_RENDER_ERROR"
    assert "nickname" in error["message"]
    assert not any(m.objects.exists() for m in (Recipient, Notification, NotificationType))


def test_a_scheduled_send_waits(send, ada, mailbox, deliver, as_recipient, outcomes):
    sent = send(send_at=in_seconds(600))
    deliver()

    assert outcomes(sent) == [("email", "pending", None)]
    assert send(send_at=in_seconds(600), channels=["in_app"])["status"] == "pending"
    assert as_recipient("ada").get("/messages", expect=200)["items"] == []


def test_a_sensitive_send_is_shown_nowhere_and_erased_when_it_ends(
    api, send, ada, mailbox, deliver
):
    sent = send(content={"title": "Your code is 424242"}, sensitive=True)

    assert sent["content"] is None
    assert not InboxMessage.objects.exists()
    assert api.get("/notifications", q="424242", expect=200)["items"] == []
    deliver()
    assert "424242" in api.get("/captured", expect=200)["items"][0]["content"]["title"]
    assert Snapshot.objects.get().content == {}


def test_a_sensitive_send_that_cannot_go_is_erased_at_once(send, ada):
    send(content={"title": "Your code is 424242"}, sensitive=True)

    assert Snapshot.objects.get().content == {}


@pytest.mark.parametrize(("durability", "waits"), [("required", True), ("best_effort", False)])
def test_only_a_required_send_waits_for_the_disk(send, ada, durability, waits):
    with CaptureQueriesContext(connection) as statements:
        send(durability=durability)

    assert any("synchronous_commit = off" in s["sql"] for s in statements) != waits


def test_attachments_are_stored_once(send):
    file = {"filename": "发票.pdf", "content_type": "application/pdf", "data": "JVBERg=="}

    send([{"id": "a"}, {"id": "b"}], attachments=[file])

    assert [(a.filename, bytes(a.data)) for a in Attachment.objects.all()] == [
        ("发票.pdf", b"%PDF")
    ]


def test_attachments_are_capped_in_all(send, ada):
    file = {"filename": "a.bin", "data": base64.b64encode(bytes(5 * 2**20 + 1)).decode()}

    assert send(attachments=[file, file], expect=413)["code"] == "PAYLOAD_TOO_LARGE"


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"to": []}, "to"),
        ({"to": ["x"] * 1001}, "to"),
        ({"to": [True]}, "to.0"),
        ({"to": {"name": "Nobody"}}, "to.0"),
        ({"to": {"id": "a", "emial": "a@example.com"}}, "to.0.emial"),
        ({"to": {"email": "a@example.com\r\nBcc: b@example.com"}}, "to.0.email"),
        ({"to": {"phone": "12345"}}, "to.0.phone"),
        ({"to": {"account": "missing"}}, "to.0.account"),
        ({"chanels": ["email"]}, "chanels"),
        ({"channels": ["pigeon"]}, "channels.0"),
        ({"content": {"title": "x" * 256}}, "content.title"),
        ({"content": {"title": 5}}, "content.title"),
        ({"content": {"title": "a\x00b"}}, "content.title"),
        ({"content": {"body": "No title"}}, "content.title"),
        ({"content": {"title": "x", "body": "é" * 40_000}}, "content.body"),
        ({"content": {"title": "x", "icon_url": "javascript:alert(1)"}}, "content.icon_url"),
        ({"content": {"title": "x", "action": {"type": "open"}}}, "content.action.type"),
        (
            {"content": {"title": "x", "action": {"type": "url", "param": "javascript:alert(1)"}}},
            "content.action.param",
        ),
        ({"content": {"title": "x"}, "template": "both"}, "template"),
        ({"account": {"email": "missing"}}, "account.email"),
        ({"send_at": "2030-01-01T09:00:00"}, "send_at"),
        ({"send_at": "2030-01-02T00:00:00Z", "expires_at": "2030-01-01T00:00:00Z"}, "expires_at"),
        ({"metadata": {"big": "x" * 17_000}}, "metadata"),
        ({"attachments": [{"filename": "a", "data": "not base64!"}]}, "attachments.0.data"),
    ],
)
def test_bad_input_names_its_field_and_writes_nothing(send, ada, fields, named):
    error = send(**fields, expect=400)

    assert (error["code"], list(error["details"])) == ("VALIDATION_ERROR", [named])
    assert not Notification.objects.exists()


def test_only_some_channels_need_a_title(send, ada):
    assert send(content={"body": "Code 1"}, channels=["sms"], inbox=False)["content"]["body"]


def test_an_unknown_section_is_refused(send, ada):
    assert send(section="nowhere", expect=400)["code"] == "INVALID_SECTION"


def test_links_and_actions_are_held_to_the_apps_lists(api, send, ada):
    settings = {"actions": ["url", "open_room"], "link_hosts": ["*.example.com"]}
    api.patch("/app", settings, expect=200)

    def status(kind, param):
        content = {"title": "x", "action": {"type": kind, "param": param}}
        return api.post("/notifications", {"to": "ada", "content": content}).status_code

    assert status("url", "https://shop.example.com/17") == 202
    assert status("url", "https://shop.example.com@evil.test/") == 400
    assert status("url", "https://notexample.com/") == 400
    assert status("open_room", "room:17") == 202
    assert {status("open_room", p) for p in ("//x.test", "<b>", "JavaScript :x")} == {400}


def test_a_bad_item_stops_no_other_in_a_batch(api, ada):
    items = [
        {"to": {"id": "new"}, "content": {"title": "One"}},
        {"to": {"id": "never"}, "template": "missing"},
        "nonsense",
        {"to": ["new", "ada"], "content": {"title": "Two"}, "group": "own"},
    ]

    result = api.post("/notifications/batch", {"items": items, "group": "all"}, expect=202)

    assert [bool(each) for each in result["ids"]] == [True, False, False, True]
    assert [(f["index"], f["code"]) for f in result["failed"]] == [
        (1, "TEMPLATE_NOT_FOUND"),
        (2, "VALIDATION_ERROR"),
    ]
    assert list(Notification.objects.order_by("pk").values_list("group", flat=True)) == [
        "all",
        "own",
    ]
    assert InboxMessage.objects.count() == 3
    assert not Recipient.objects.filter(external_id="never").exists()


def test_a_batch_is_capped_by_its_targets(api):
    item = {"to": [str(n) for n in range(1000)], "content": {"title": "x"}}

    assert (
        "items" in api.post("/notifications/batch", {"items": [item] * 11}, expect=400)["details"]
    )


def test_a_batch_costs_the_same_queries_whatever_its_size(api, mailbox):
    def queries_for(size):
        people = [{"id": f"{size}-{n}", "email": f"{n}@example.com"} for n in range(size)]
        items = [{"to": person, "content": {"title": "Hi"}} for person in people]
        with CaptureQueriesContext(connection) as statements:
            api.post("/notifications/batch", {"items": items}, expect=202)
        return len(statements)

    queries_for(1), queries_for(3)  # Registers the type, then fills the caches.
    assert queries_for(2) == queries_for(200) <= 8
    assert Entry.objects.count() == 206


def test_the_command_sends(app, ada, capsys):
    call_command("send", "--app=shop", "--to=ada", "--title=From the shell")

    assert '"title": "From the shell"' in capsys.readouterr().out
    with pytest.raises(CommandError, match=r"content\.title"):
        call_command("send", "--app=shop", "--to=ada", "--body=No title")
