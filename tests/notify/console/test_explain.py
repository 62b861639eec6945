from html import unescape

import pytest

from outbox.models import Entry


@pytest.fixture
def ask(admin_client):
    return lambda q="", **query: admin_client.get("/admin/explain/", {"q": q, **query})


def details(page):
    return [each["step"].detail for each in page.context["case"]["steps"]]


def found(page):
    return [(str(case["notification"].pk), case["who"]) for case in page.context.get("cases", [])]


def test_every_kind_of_id_and_address_finds_the_message(api, ask, send, ada, mailbox):
    api.put("/recipients/ada", {"addresses": [{"channel": "chat", "address": "U042"}]})
    sent = send(event_id="evt-1", channels=["email"])
    Entry.objects.update(channel_msg_id="SM99")
    guest = send({"email": "Guest@example.com"}, channels=["email"])
    key = Entry.objects.get(recipient=ada).idempotency_key

    for term in (
        *("ada", "ADA@example.com", "+1 415 555 0100", "U042"),
        *("evt-1", "SM99", f"<{key}@example.com>", sent["id"]),
    ):
        assert found(ask(term)) == [(sent["id"], "ada")], term
    assert found(ask("guest@EXAMPLE.com")) == [(guest["id"], "Guest@example.com")]
    assert "Nothing matches" in ask("nobody").text


def test_the_timeline_is_the_routes(api, ask, send, ada, make_account, smtp_server, deliver):
    make_account("smtp", smtp_server.config)
    sent = send(channels=["email", "sms"])
    deliver()

    steps = api.get(f"/notifications/{sent['id']}/explain", recipient="ada", expect=200)["steps"]

    assert details(ask("ada")) == [step["detail"] for step in steps]
    assert [step["event"] for step in steps if step["channel"] == "email"] == [
        *("routed", "attempt", "sent")
    ]


@pytest.mark.parametrize(
    ("own", "defaults", "words"),
    [
        ({"news": {"enabled": False}}, {}, "They turned off the type news."),
        ({"*": {"enabled": False}}, {}, "They turned off all types."),
        ({"news": {"channels": ["sms"]}}, {}, "They turned off Email for the type news."),
        ({"*": {"channels": ["sms"]}}, {}, "They turned off Email for all types."),
        (
            {},
            {"news": {"enabled": False}},
            "It is off by the app's default preferences for the type news.",
        ),
    ],
)
def test_it_names_the_preference_that_stopped_it(
    api, ask, send, ada, mailbox, own, defaults, words
):
    api.patch("/app", {"default_preferences": {"types": defaults}}, expect=200)
    api.put("/recipients/ada", {"preferences": {"types": own}}, expect=200)
    send(type="news", channels=["email"])

    assert any(each.startswith(words) for each in details(ask("ada")))


def test_it_names_the_pause_that_holds_it(api, ask, send, ada, mailbox):
    api.post("/outbox/pause", {"channel": "email"})
    send(channels=["email"])

    assert "Pending. The channel Email has been paused since 20" in str(details(ask("ada")))


def test_it_finds_a_send_that_skipped_them(ask, send, ada):
    send(["ada", "typo"])

    assert details(ask("typo"))[-1] == "No recipient had this id."


def test_it_finds_a_workflow_that_has_sent_nothing_yet(ask, send, ada, make_workflow):
    make_workflow({"delay": {"seconds": 3600}}, {"send": {"template": "note"}})
    trigger = send(workflow="flow")

    assert found(ask("ada")) == found(ask(notification=trigger["id"])) == [(trigger["id"], "ada")]


def test_it_finds_an_event_that_made_no_notification(api, ask, tick):
    api.post("/events", {"id": "evt-7", "type": "order.paid", "data": {}}, expect=202)

    assert [event.type for event in ask("evt-7").context["events"]] == ["order.paid"]


def test_it_answers_for_a_broadcast(api, ask, make_recipient, start_broadcast, fan_out):
    make_recipient("inside", country="DE")
    make_recipient("outside", country="FR")
    job = start_broadcast({"scope": "country", "country": "DE"})
    assert details(ask("outside"))[-1] == "The broadcast has not started."

    fan_out(job)
    make_recipient("newcomer", country="DE")

    assert details(ask("inside"))[-1] == "Put in the inbox."
    assert details(ask("outside"))[-1] == "They were not in the audience when it ran."
    assert details(ask("newcomer"))[-1] == "They were added after the broadcast started."
    stranger = ask(notification=job["notification_id"], recipient="stranger")
    assert details(stranger)[-1] == "No recipient has this id."


def test_a_scheduled_broadcast_is_pending(api, start_broadcast):
    job = start_broadcast(send_at="2099-01-01T00:00:00Z")

    assert api.get(f"/notifications/{job['notification_id']}", expect=200)["status"] == "pending"


def test_a_preview_is_sandboxed_and_text_stays_text(ask, send, ada, mailbox):
    attack = "<img src=x onerror=alert(1)>"
    send(content={"title": attack, "body": attack, "html": attack}, channels=["email"])

    page = ask("ada").text

    assert attack not in page
    assert page.count("<iframe sandbox ") == page.count("<iframe") == 1
    assert "default-src 'none'" in unescape(page)


def test_a_sensitive_message_is_not_shown(ask, send, ada, mailbox):
    send(content={"title": "Code 482913", "body": "482913"}, channels=["email"], sensitive=True)

    page = ask("ada")

    assert found(page)
    assert "482913" not in page.text


def test_another_apps_messages_are_not_found(make_operator, other_app, send, ada, mailbox):
    sent = send(["ada", "typo", {"email": "guest@example.com"}], event_id="evt-1")
    stranger = make_operator(other_app, "manager")

    for term in ("ada", "ada@example.com", "guest@example.com", "typo", "evt-1", sent["id"]):
        assert found(stranger.get("/admin/explain/", {"q": term})) == []
    assert stranger.get("/admin/explain/", {"notification": sent["id"]}).status_code == 404


@pytest.mark.parametrize(("term", "cause"), [("a\0b", "NUL"), ("x" * 3000, "At most 2048")])
def test_a_bad_search_is_told_why(ask, app, term, cause):
    assert cause in ask(term).text
