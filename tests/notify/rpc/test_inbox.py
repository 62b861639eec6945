from outbox.models import Entry

WORDS = {"content": {"title": "Hello", "body": "Welcome."}}
EVERYONE = {"scope": "all_active_users"}


def test_a_created_message_is_listed_read_and_deleted(rpc, rpc_as, mailbox):
    ada = {"id": "ada", "email": "ada@example.com"}
    created = rpc.CreateInboxMessage(to={"recipient": ada}, section="activity", **WORDS)
    own, which = rpc_as("ada"), {"message_id": created["message_id"]}

    [message] = own.ListInboxMessages(section="activity", unread=True)["items"]
    assert (message["id"], message["body"]) == (created["message_id"], "Welcome.")
    assert not Entry.objects.exists()
    assert own.ListInboxMessages(unread=False) == {}
    assert own.MarkInboxMessageRead(**which)["read_at"]
    assert own.DeleteInboxMessage(**which) == own.DeleteInboxMessage(**which) == {}
    assert own.ListInboxMessages() == {}
    assert own.refused("MarkInboxMessageRead", **which)[:2] == ("NOT_FOUND", "MESSAGE_NOT_FOUND")


def test_only_a_stored_recipient_gets_a_message(rpc):
    unknown = rpc.CreateInboxMessage(to={"id": "nobody"}, **WORDS)
    bare = rpc.refused("CreateInboxMessage", to={"address": {"email": "a@example.com"}}, **WORDS)

    assert "message_id" not in unknown
    assert unknown["notification"]["skipped"][0]["recipient"] == "nobody"
    assert bare.fields == {"to": "Only a recipient has an inbox."}


def test_marking_a_section_leaves_the_other_tabs(rpc_as, ada, make_message):
    make_message(ada, section="system")
    make_message(ada, section="activity")
    own = rpc_as("ada")

    assert own.MarkInboxSectionRead(section="system") == {"updated": "1"}
    tabs = own.ListMessageTabs()["sections"]
    assert {tab["section"]: tab.get("unread_count") for tab in tabs} == {
        "system": None,
        "activity": "1",
    }
    assert own.refused("MarkInboxSectionRead").fields.keys() == {"section"}
    assert own.refused("MarkInboxSectionRead", section="no").code == "INVALID_SECTION"


def test_a_fan_out_job_reaches_its_audience_once(rpc, make_people, mailbox, fan_out, reached):
    make_people(2, region="north", attributes={"age": 30})
    make_people(2, "s", region="south", attributes={"age": 30})
    adults = {"field": "attributes.age", "op": "gte", "value": 18}
    request = {
        "audience": {"scope": "region", "region": ["north"], "filter": adults},
        "command_id": "spring",
        "variants": [{"name": "a", "weight": 0.5}, {"name": "b"}],
        "rate_limit": {"count": 100, "per_seconds": 1},
        **WORDS,
    }

    trial = rpc.CreateFanoutJob(**request, dry_run=True)["dry_run"]
    job = rpc.CreateFanoutJob(**request)["job"]
    fan_out(job)
    repeat = rpc.CreateFanoutJob(**request)

    assert trial["channels"] == {"in_app": {"reach": "2"}}
    assert trial["sample"]["content"] == WORDS["content"]
    assert reached(job) == ["u0", "u1"]
    assert not Entry.objects.exists()
    assert repeat["repeated"]
    assert (repeat["job"]["id"], repeat["job"]["status"]) == (job["id"], "completed")
    assert repeat["job"]["audience"] == request["audience"]


def test_an_empty_audience_never_means_everyone(rpc):
    for audience in ({}, {"scope": "user_ids"}, {"scope": "filter", "filter": {}}):
        assert rpc.refused("CreateFanoutJob", audience=audience, **WORDS).code == "VALIDATION_ERROR"


def test_a_fan_out_job_takes_the_channels_that_it_names(rpc, make_people, mailbox, fan_out):
    make_people(2)

    fan_out(rpc.CreateFanoutJob(audience=EVERYONE, channels=["email"], **WORDS)["job"])

    assert Entry.objects.filter(channel="email", type="broadcast").count() == 2


def test_seeing_and_undoing(rpc_as, ada, make_message):
    which = {"message_id": str(make_message(ada, "Invoice").pk)}
    make_message(ada, "Other")
    own = rpc_as("ada")

    assert own.MarkAllAsSeen() == {"updated": "2"}
    marked = own.MarkAllAsRead(q="invoice", undoable=True)
    assert own.GetUnreadCount() == {"count": "1"}
    assert own.UndoMarkAllAsRead(undo_token=marked["undo_token"]) == {"updated": "1"}
    own.DeleteInboxMessage(**which, undoable=True)
    assert own.RestoreInboxMessage(**which)["seen"] is True
    assert own.GetUnreadCount() == {"count": "2"}
    own.DeleteInboxMessage(**which)
    assert own.refused("RestoreInboxMessage", **which).code == "MESSAGE_NOT_FOUND"
