import pytest

from core.models import Notification


def titles(person):
    return [message["title"] for message in person.get("/messages", expect=200)["items"]]


def test_recall_hides_copies_and_stops_entries(api, send, ada, mailbox, as_recipient, outcomes):
    sent = send()
    recall = f"/notifications/{sent['id']}/recall"

    result = api.post(recall, {"reason": "Wrong price"}, expect=200)

    assert result == {"recalled": 1, "cancelled": 1, "already_sent": 0}
    assert titles(as_recipient("ada")) == []
    assert outcomes(sent) == [("email", "cancelled", "recalled")]
    assert api.get(f"/notifications/{sent['id']}", expect=200)["status"] == "recalled"
    assert api.post(recall, expect=422)["code"] == "BUSINESS_ERROR"


def test_a_group_is_recalled_whole_and_alone(
    api, other_api, send, ada, mailbox, deliver, as_recipient
):
    send(group="sale")
    deliver()
    send(group="sale")
    send(content={"title": "Kept"})
    other_api.post("/notifications", {"to": "x", "content": {"title": "x"}, "group": "sale"})

    result = api.post("/notifications/recall", {"group": "sale"}, expect=200)

    assert result == {"recalled": 2, "cancelled": 1, "already_sent": 1}
    assert titles(as_recipient("ada")) == ["Kept"]
    assert Notification.objects.filter(recalled_at__isnull=False).count() == 2


def test_delete_recalls_and_unlists(api, send, ada, as_recipient):
    path = f"/notifications/{send()['id']}"

    api.delete(path, expect=204)

    api.get(path, expect=404)
    assert api.get("/notifications", expect=200)["items"] == titles(as_recipient("ada")) == []


def test_an_edit_reaches_inboxes_and_entries_not_yet_tried(
    api, send, ada, mailbox, deliver, as_recipient
):
    sent = send(content={"title": "Tpyo", "body": "Kept"})

    edited = api.patch(f"/notifications/{sent['id']}", {"content": {"title": "Typo"}}, expect=200)
    deliver()

    assert edited["content"] == {"title": "Typo", "body": "Kept"}
    assert titles(as_recipient("ada")) == ["Typo"]
    assert api.get("/captured", expect=200)["items"][0]["content"]["title"] == "Typo"
    assert [len(api.get("/notifications", q=q, expect=200)["items"]) for q in ("typo", "tpyo")] == [
        1,
        0,
    ]


def test_an_edit_must_leave_a_title_and_cannot_touch_a_template(api, send, ada, make_template):
    make_template("fixed", {"title": "Hi"})

    api.patch(f"/notifications/{send()['id']}", {"content": {"title": None}}, expect=400)
    templated = send(template="fixed")
    api.patch(f"/notifications/{templated['id']}", {"content": {"title": "x"}}, expect=422)


def test_the_status_follows_reads_and_deaths(
    api, send, ada, make_account, receiver, deliver, as_recipient
):
    from tests.fixtures.receivers import Answer

    make_account("webhook", {"url": receiver.url})
    receiver.script(Answer(400), Answer(400))
    shown, unshown = send(channels=["webhook"]), send(channels=["webhook"], inbox=False)
    only_shown = send(channels=["in_app"])
    deliver()
    as_recipient("ada").post("/messages/read-all", expect=200)

    statuses = [
        api.get(f"/notifications/{n['id']}", expect=200)["status"]
        for n in (shown, unshown, only_shown)
    ]
    assert statuses == ["partial", "failed", "read"]


@pytest.mark.parametrize(
    "query",
    [
        {"recipient": "bob"},
        {"type": "wanted"},
        {"group": "g"},
        {"related_type": "order", "related_id": "17"},
        {"sender": "ada"},
        {"session_id": "s"},
        {"producer": "billing", "event_id": "e"},
        {"q": "订单"},
    ],
)
def test_lists_are_filtered(api, send, ada, query):
    send()
    wanted = send(
        {"id": "bob"},
        type="wanted",
        group="g",
        related={"type": "order", "id": "17"},
        sender="ada",
        session_id="s",
        producer="billing",
        event_id="e",
        content={"title": "您的订单已发货"},
    )

    assert [n["id"] for n in api.get("/notifications", **query, expect=200)["items"]] == [
        wanted["id"]
    ]


def test_explain_gives_each_step(api, send, ada, mailbox, deliver):
    api.put("/recipients/ada", {"preferences": {"types": {"*": {"channels": ["email"]}}}})
    sent = send(["ada", "nobody"], channels=["email", "sms"])
    deliver()

    def steps(who):
        path = f"/notifications/{sent['id']}/explain"
        found = api.get(path, recipient=who, expect=200)["steps"]
        return {(step["channel"], step["event"], step["reason"]) for step in found}

    assert steps("ada") == {
        (None, "accepted", None),
        ("in_app", "shown", None),
        ("email", "routed", None),
        ("email", "captured", "captured"),
        ("sms", "suppressed", "preference"),
    }
    assert (None, "skipped", "unknown") in steps("nobody")
    assert (None, "skipped", "not_a_target") in steps("stranger")


def test_the_admin_shows_text_as_text_and_recalls(admin_client, send, ada):
    sent = send(content={"title": "<img src=x onerror=alert(1)>"})

    for path in ("", f"{sent['id']}/change/"):
        page = admin_client.get(f"/admin/core/notification/{path}").text
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page
    chosen = {"action": "recall", "_selected_action": sent["id"], "confirmed": "yes"}
    admin_client.post("/admin/core/notification/", chosen)
    assert Notification.objects.get().recalled_at
