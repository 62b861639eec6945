import pytest

from inbox.models import InboxMessage
from notify.workflows import controls
from notify.workflows.models import Run
from outbox.models import Entry
from tests.notify.workflows.steps import GATHER, MAIL, MINUTE, NOTE

EVERYONE = {"scope": "all_active_users"}


def statuses(model):
    return list(model.objects.order_by("pk").values_list("status", flat=True))


@pytest.fixture
def start(api, fan_out):
    def run(expect=202, **fields):
        body = {"audience": EVERYONE, "workflow": "flow", **fields}
        return fan_out(api.post("/broadcasts", body, expect=expect))

    return run


@pytest.fixture
def small_slices(monkeypatch):
    monkeypatch.setattr(controls, "RUNS_AT_ONCE", 2)


def test_cancel_stops_the_runs_of_its_key_and_their_unsent_entries(
    api, make_workflow, send, ada, mailbox, advance, runs, shown_to
):
    make_workflow(NOTE, MAIL, MINUTE, NOTE)
    for key in ("paid", "other"):
        send(workflow="flow", cancel_key=key, data={"n": key})
    advance()
    answers = [api.post("/workflow-runs/cancel", {"cancel_key": "paid"}, expect=200) for _ in "12"]
    assert [list(answer.values()) for answer in answers] == [[1, 1], [0, 0]]
    assert statuses(Entry) == ["cancelled", "pending"]

    send(workflow="flow", cancel_key="paid", data={"n": "again"})
    advance(60)
    assert sorted(shown_to()) == ["Note again", "Note other", "Note other", "Note paid"]
    assert [run["status"] for run in runs(cancel_key="paid")] == ["cancelled", "waiting"]


def test_a_large_cancel_counts_at_once_and_tidies_in_slices(
    app, make_workflow, make_people, send, advance, small_slices
):
    make_workflow(MINUTE, NOTE)
    send([person.external_id for person in make_people(5)], workflow="flow", cancel_key="k")
    advance()
    assert controls.cancel_by_key(app, "k").cancelled == 5
    advance()
    assert statuses(Run) == ["cancelled"] * 5


@pytest.mark.parametrize("by_group", [False, True])
def test_recalling_the_send_recalls_what_its_runs_sent(
    api, make_workflow, send, ada, mailbox, advance, shown_to, by_group
):
    make_workflow(NOTE, MAIL, MINUTE, NOTE)
    started = send(workflow="flow", group="g")
    advance()
    path, body = ("recall", {"group": "g"}) if by_group else (f"{started['id']}/recall", {})
    answer = api.post(f"/notifications/{path}", body, expect=200)
    advance(60)
    assert answer == {"recalled": 1, "cancelled": 1, "already_sent": 0}
    assert (shown_to(), statuses(Run), statuses(Entry)) == ([], ["cancelled"], ["cancelled"])


def test_a_broadcast_starts_one_run_for_each_person(
    api, make_workflow, make_people, send, start, advance, runs, shown_to
):
    make_workflow(NOTE)
    make_people(3)
    fields = {"data": {"n": 1}, "event_id": "e"}
    send("u0", workflow="flow", **fields)
    job = start(command_id="c", batch_size=2, **fields)
    assert start(200, command_id="c", batch_size=2, **fields)["id"] == job["id"]
    advance()
    assert (job["workflow"], job["success_count"], job["skipped_count"]) == ("flow", 2, 1)
    assert [shown_to(f"u{n}") for n in range(3)] == [["Note 1"]] * 3
    assert len(runs(notification_id=job["notification_id"])) == 2
    path = f"/notifications/{job['notification_id']}"
    assert api.get(path, expect=200)["status"] == "sent"
    assert (
        api.get(f"{path}/explain", recipient="u1", expect=200)["steps"][1]["event"] == "run_started"
    )
    dry = {"audience": EVERYONE, "workflow": "flow", "dry_run": True}
    assert api.post("/broadcasts", dry, expect=200)["total_count"] == 3


def test_a_broadcasts_runs_obey_pause_resume_and_cancel(
    api, make_workflow, make_people, start, advance, small_slices
):
    make_workflow(MINUTE, NOTE, MINUTE, NOTE)
    make_people(5)
    path = f"/broadcasts/{start()['id']}"
    advance()
    api.post(f"{path}/pause", expect=200)
    advance(60)
    assert (statuses(Run), InboxMessage.objects.count()) == (["paused"] * 5, 0)
    api.post(f"{path}/resume", expect=200)
    advance()
    api.post(f"{path}/cancel", expect=200)
    advance(60)
    assert (statuses(Run), InboxMessage.objects.count()) == (["cancelled"] * 5, 5)


def counted(api, path):
    return {name: n for name, n in api.get(path, expect=200)["counts"].items() if n}


def test_a_broadcast_counts_and_holds_the_messages_of_its_steps(
    api, make_workflow, ada, mailbox, start, advance, deliver, as_recipient
):
    make_workflow(NOTE, MAIL)
    job = start()
    path = f"/broadcasts/{job['id']}"
    advance()
    api.post(f"{path}/pause", expect=200)
    deliver()
    assert counted(api, path) == {"inbox": 1, "pending": 1}

    api.post(f"{path}/resume", expect=200)
    deliver()
    as_recipient("ada").post("/messages/read-all", {}, expect=200)
    expected = {"inbox": 1, "seen": 1, "read": 1, "sent": 1}
    assert (
        counted(api, path) == counted(api, f"/notifications/{job['notification_id']}") == expected
    )
    recalled = api.post(f"/notifications/{job['notification_id']}/recall", {}, expect=200)
    assert recalled == {"recalled": 1, "cancelled": 0, "already_sent": 1}


def test_a_broadcast_whose_runs_have_ended_can_still_be_retried_and_cancelled(
    api, make_workflow, ada, mailbox, start, advance
):
    make_workflow(MAIL)
    path = f"/broadcasts/{start()['id']}"
    advance()
    Entry.objects.update(status="dead")
    api.post(f"{path}/retry-failed", expect=200)
    assert counted(api, path) == {"pending": 1}
    api.post(f"{path}/cancel", expect=200)
    assert counted(api, path) == {"cancelled": 1}


def test_a_broadcasts_pause_holds_its_own_digest_and_not_that_of_a_send(
    api, make_workflow, send, ada, mailbox, start, advance, deliver
):
    make_workflow(GATHER, MAIL, MINUTE, NOTE)
    path = f"/broadcasts/{start()['id']}"
    send(workflow="flow")
    advance(), advance(60)
    api.post(f"{path}/pause", expect=200)
    deliver()
    assert (sorted(statuses(Entry)), counted(api, path)) == (["pending", "sent"], {"pending": 1})


@pytest.mark.parametrize(("broadcasts", "events"), [(False, 0), (True, 4)])
def test_the_steps_of_a_broadcast_cause_events_only_if_asked(
    api, make_workflow, ada, mailbox, start, advance, subscribe, as_recipient, broadcasts, events
):
    make_workflow(NOTE, MAIL)
    wanted = ("notification.sent", "notification.read", "notification.recalled")
    subscribe(*wanted, broadcasts=broadcasts)
    job = start()
    advance()
    as_recipient("ada").post("/messages/read-all", {}, expect=200)
    api.post(f"/broadcasts/{job['id']}/recall", expect=200)
    assert Entry.objects.filter(kind="event").count() == events


def test_a_number_that_postgresql_spells_out_stops_no_run(
    api, make_workflow, send, ada, advance, runs, shown_to
):
    make_workflow({"digest": {"seconds": 60, "key": "data.big"}}, NOTE)
    started = send(workflow="flow", data={"n": 1, "big": 1e30}, metadata={"big": -1e30})
    advance(), advance(60)
    [run] = runs()
    assert (run["error"], shown_to()) == (None, ["Note 1"])
    assert float(api.get(f"/workflow-runs/{run['id']}", expect=200)["data"]["big"]) == 1e30
    assert float(api.get(f"/notifications/{started['id']}", expect=200)["data"]["big"]) == 1e30
