import base64
import gzip
import json
from dataclasses import replace
from datetime import timedelta
from io import StringIO

import pytest
from django.apps import apps
from django.core.files.storage import storages
from django.core.management import CommandError, call_command
from django.db.models import DateTimeField, F

from core.models import Attachment, Notification, Snapshot
from inbox.models import BroadcastTally, InboxMessage
from notify.broadcasts.models import Broadcast, RecipientOutcome
from notify.retention import sweeper
from notify.retention.kinds import KINDS
from notify.retention.models import Sweep
from outbox.models import Attempt, Entry, Lane, PendingErasure
from outbox.queue.states import UNFINISHED, Status


def pass_days(days):
    """Move every time of the rows that retention looks at into the past."""
    for model in {Broadcast, *(kind.model for kind in KINDS)}:
        times = [f.name for f in model._meta.fields if isinstance(f, DateTimeField)]
        model._base_manager.update(**{name: F(name) - timedelta(days=days) for name in times})


def prune():
    call_command("prune", stdout=StringIO())


@pytest.fixture
def keep(api):
    return lambda **retention: api.patch("/app", {"retention": retention}, expect=200)


@pytest.fixture
def archived(settings, tmp_path):
    """The records of one kind in an archive of the test's own."""
    storage = {**settings.STORAGES["archive"], "OPTIONS": {"location": tmp_path / "archive"}}
    settings.STORAGES = {**settings.STORAGES, "archive": storage}

    def read(kind):
        files = sorted(tmp_path.glob(f"archive/shop/{kind}/*/*.jsonl.gz"))
        return [
            json.loads(line) for f in files for line in gzip.decompress(f.read_bytes()).splitlines()
        ]

    return read


def test_finished_entries_go_after_their_days_and_unfinished_ones_never(plant_entry):
    for status in Status.values:
        Attempt.objects.create(entry=plant_entry(status=status), outcome="accepted")

    pass_days(29)
    prune()
    assert Attempt.objects.count() == len(Status.values)

    pass_days(2)
    prune()
    assert {attempt.entry.status for attempt in Attempt.objects.all()} == set(UNFINISHED)
    assert Entry.objects.count() == len(Status.values)

    pass_days(3000)
    prune()
    assert {entry.status for entry in Entry.objects.all()} == set(UNFINISHED)
    assert Notification.objects.count() == Snapshot.objects.count() == len(UNFINISHED)


def test_the_days_run_from_when_an_entry_ended(plant_entry):
    entry = plant_entry()
    pass_days(100)
    Entry.objects.update(status="sent", updated_at=F("updated_at") + timedelta(days=99))

    prune()

    assert Entry.objects.get() == entry


def test_each_app_has_its_own_days(keep, make_app, make_notification, plant_entry):
    keep(entries_days=1)
    others = [make_app(), make_app(retention={"entries_days": None})]
    plant_entry(status="sent")
    for app in others:
        plant_entry(notification=make_notification(app=app), status="sent")

    pass_days(2)
    prune()
    assert {entry.app for entry in Entry.objects.all()} == set(others)

    pass_days(3000)
    prune()
    assert Entry.objects.get().app == Notification.objects.get().app == others[1]


def test_an_inbox_is_kept_until_the_app_says_otherwise(keep, send, ada, as_recipient):
    send(channels=["in_app"])
    pass_days(400)

    prune()
    assert as_recipient("ada").get("/messages", expect=200)["items"][0]["title"] == "Hello"

    keep(inbox_days=365)
    prune()
    assert as_recipient("ada").get("/messages/unread-count", expect=200) == {
        "count": 0,
        "unseen": 0,
    }
    assert not Notification.objects.exists()


def test_a_scheduled_message_is_kept_and_does_not_end_the_scan(keep, send, ada, monkeypatch):
    keep(inbox_days=1, entries_days=1)
    scheduled = send(channels=["in_app"], send_at="2999-01-01T00:00:00Z")
    send(channels=["in_app"])
    pass_days(10)
    monkeypatch.setattr(sweeper, "KINDS", [replace(kind, batch=1) for kind in KINDS])

    sweeper.sweep()

    assert str(InboxMessage.objects.get().notification_id) == scheduled["id"]


def test_stats_and_idempotency_outlive_the_rows(api, keep, send, ada, mailbox):
    keep(entries_days=1, inbox_days=1)
    by_key = send(headers={"Idempotency-Key": "k"})
    by_event = send(event_id="e1")
    Entry.objects.update(status="sent")
    pass_days(2)

    prune()

    assert not Notification.objects.exists()
    assert send(headers={"Idempotency-Key": "k"}, expect=200)["id"] == by_key["id"]
    assert send(event_id="e1", expect=200)["id"] == by_event["id"]
    assert not Entry.objects.exists()
    assert api.get("/outbox/stats", expect=200)["sent"] == 2


@pytest.fixture
def broadcast(start_broadcast, fan_out, ada, mailbox):
    audience = {"scope": "user_ids", "user_ids": ["ada", "nobody"]}
    fan_out(start_broadcast(audience, channels=["email"]))
    Entry.objects.update(status="sent")
    return Broadcast.objects.get(status="completed")


def test_a_broadcast_leaves_no_row_behind(keep, broadcast):
    keep(inbox_days=30)
    models = [Broadcast, BroadcastTally, InboxMessage, Lane, RecipientOutcome, Snapshot]
    assert all(model.objects.exists() for model in models)
    pass_days(91)

    prune()

    assert [model for model in models if model.objects.exists()] == []


@pytest.mark.parametrize("status", ["running", "paused", "failed"])
def test_a_broadcast_that_may_go_on_keeps_every_row(keep, broadcast, status):
    keep(inbox_days=1)
    Broadcast.objects.update(status=status)
    pass_days(3000)

    prune()

    assert all(model.objects.exists() for model in (Entry, InboxMessage, RecipientOutcome))


def test_every_table_that_points_at_a_removed_row_is_provided_for():
    """A new foreign key with no cascade would be left dangling. Handle it in `kinds.py`."""
    removed = {Snapshot, *(kind.model for kind in KINDS)}
    unattended = {
        f"{model.__name__}.{field.name}"
        for model in apps.get_models()
        for field in model._meta.local_fields
        if field.related_model in removed and field.remote_field.on_delete.__name__ != "CASCADE"
    }
    assert unattended == {
        *("Attempt.entry", "PartReceipt.entry", "UsedAddress.broadcast"),
        *("Attachment.notification", "Snapshot.notification", "Notification.edited_snapshot"),
        *("BroadcastTally.notification", "BroadcastTally.snapshot", "Lane.broadcast"),
        *("Entry.notification", "Entry.snapshot", "FanOut.notification", "Omission.notification"),
        *("Notification.parent_broadcast", "Run.merged_into", "StepMessage.notification"),
        *("InboxMessage.notification", "InboxMessage.snapshot"),
        "Refusal.entry",  # A circuit forgets it by itself, and never follows it to a lost row.
        "Tally.broadcast",  # The stats outlive it.
    }


def test_the_archive_holds_what_was_removed(keep, send, ada, mailbox, archived):
    keep(archive=True, inbox_days=1, attempts_days=None)
    file = {"filename": "a.bin", "content_type": "application/pdf", "data": "AP8="}
    sent = send(content={"title": "订单"}, attachments=[file])
    Entry.objects.update(status="dead")
    Attempt.objects.create(entry=Entry.objects.get(), outcome="rejected", error="550")
    pass_days(91)

    prune()

    (entry,), (copy,), (notification,) = map(
        archived, ["entries", "inbox_messages", "notifications"]
    )
    assert (entry["address"], entry["attempts"][0]["error"]) == ("ada@example.com", "550")
    assert (copy["recipient_external_id"], str(copy["notification_id"])) == ("ada", sent["id"])
    assert notification["snapshots"][0]["content"]["title"] == "订单"
    assert base64.b64decode(notification["attachments"][0]["data"]) == b"\x00\xff"
    assert not Attachment.objects.exists()


def test_sensitive_values_never_reach_the_archive(keep, plant_entry, archived):
    keep(archive=True)
    entry = plant_entry(status="sent", values={"code": "123456"})
    PendingErasure.objects.create(notification=entry.notification)
    pass_days(91)

    prune()

    assert archived("entries") == archived("notifications") == []


def test_an_archive_that_fails_loses_nothing_and_stops_no_other_app(
    keep, other_app, make_notification, plant_entry, archived, tmp_path
):
    keep(archive=True)
    ours = plant_entry(status="sent")
    plant_entry(notification=make_notification(app=other_app), status="sent")
    pass_days(91)
    (tmp_path / "archive").write_text("A file, where a folder should be.")

    with pytest.raises(CommandError, match="1 rows could not be archived"):
        prune()

    assert Entry.objects.get() == ours


def test_an_entry_retried_while_it_is_archived_stays(keep, plant_entry, monkeypatch):
    keep(archive=True)
    plant_entry(status="dead")
    pass_days(91)
    monkeypatch.setattr(
        storages["archive"], "save", lambda *_: Entry.objects.update(status="pending")
    )

    prune()

    assert Entry.objects.get().status == "pending"


def test_ticks_go_on_where_the_last_stopped_and_then_rest(configure, plant_entries, monkeypatch):
    configure(loop_time_limit_seconds=1e-9)
    (entries,) = [replace(kind, batch=2) for kind in KINDS if kind.model is Entry]
    monkeypatch.setattr(sweeper, "KINDS", [entries])
    plant_entries(2)
    plant_entries(3, status="sent")
    pass_days(91)

    left = []
    for _ in range(4):
        sweeper.sweep()
        left.append(Entry.objects.count())
    assert left == [5, 3, 2, 2]

    Entry.objects.update(status="sent")
    sweeper.sweep()
    assert Entry.objects.count() == 2
    Sweep.objects.update(due_at=F("due_at") - sweeper.BUSY_REST)
    sweeper.sweep()
    assert Entry.objects.count() == 0


def test_a_scan_ends_at_the_first_young_batch(plant_entries):
    (entries,) = [replace(kind, batch=2) for kind in KINDS if kind.model is Entry]
    plant_entries(20, status="sent")

    assert len(list(sweeper.Scan(entries).batches())) == 1


def test_a_broadcast_stays_while_an_entry_of_its_workflow_waits_in_its_lane(
    api, make_workflow, fan_out, ada, mailbox, advance
):
    make_workflow({"send": {"template": "note", "channels": ["email"]}})
    body = {"audience": {"scope": "all_active_users"}, "workflow": "flow"}
    fan_out(api.post("/broadcasts", body, expect=202))
    advance()
    pass_days(400)

    prune()
    assert (Broadcast.objects.count(), Lane.objects.count()) == (1, 1)

    Entry.objects.update(status="sent")
    pass_days(400)
    prune(), prune()
    assert not Notification.objects.exists()
