from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from threading import Event
from zoneinfo import ZoneInfo

import pytest
from django.db import connection, transaction
from django.db.models.functions import Now

from notify.workflows.controls import cancel_by_key
from notify.workflows.engine import claimer
from notify.workflows.engine.worker import advance_batch
from notify.workflows.models import OpenDigest, Run
from notify.workflows.steps.digest_windows import close_digests
from outbox.models import Entry
from tests.notify.workflows.steps import GATHER, LISTED, MAIL, MINUTE
from tests.stack import wait_for


def test_triggers_are_gathered_by_recipient_and_key(
    api, make_workflow, send, advance, runs, shown_to
):
    make_workflow({"digest": {"seconds": 60, "key": "data.post"}}, LISTED)
    for n, (who, post) in enumerate([("a", 1), ("a", 2), ("b", 1), ("a", "1"), ("a", 1)]):
        last = send({"id": who}, workflow="flow", data={"n": n, "post": post})
        advance(10)
    assert shown_to("a") == []
    advance(60)
    assert (shown_to("a"), shown_to("b")) == (["3: 0 3 4", "1: 1"], ["1: 2"])
    first, *_, merged = runs()
    assert (merged["status"], merged["merged_into"]) == ("merged", first["id"])
    assert api.get(f"/notifications/{last['id']}", expect=200)["counts"]["inbox"] == 1
    told = api.get(f"/notifications/{last['id']}/explain", recipient="a", expect=200)["steps"]
    assert {"run_merged", "step_digested", "shown"} < {step["event"] for step in told}

    send("a", workflow="flow", data={"n": 5, "post": 1})
    advance()
    advance(60)
    assert shown_to("a")[2:] == ["1: 5"]


def test_a_digest_lists_the_first_hundred_and_counts_all(
    api, make_workflow, ada, advance, shown_to
):
    make_workflow(GATHER, LISTED | {"if": "event_count > 100"})
    items = [{"to": "ada", "workflow": "flow", "data": {"n": n}} for n in range(130)]
    api.post("/notifications/batch", {"items": items}, expect=202)
    advance()
    advance(60)
    assert shown_to() == ["130: " + " ".join(map(str, range(100)))]


def test_large_events_are_counted_but_not_all_listed(make_workflow, send, ada, advance, shown_to):
    make_workflow(GATHER, LISTED)
    for n in range(10):
        send(workflow="flow", data={"n": n, "text": "x" * 250_000})
    advance()
    advance(60)
    assert shown_to() == ["10: 0 1 2 3 4 5 6 7"]


def test_a_digest_of_digests_holds_every_trigger(make_workflow, send, ada, advance, shown_to):
    make_workflow(GATHER, {"digest": {"seconds": 600}}, LISTED)
    for pair in ((0, 1), (2, 3)):
        for n in pair:
            send(workflow="flow", data={"n": n})
        advance()
        advance(60)
    advance(600)
    assert shown_to() == ["4: 0 1 2 3"]


def test_a_daily_digest_closes_by_the_recipients_clock(
    make_workflow, send, advance, runs, shown_to
):
    make_workflow({"digest": {"at": "09:00"}}, LISTED)
    send({"id": "ada", "timezone": "America/New_York"}, workflow="flow", data={"n": 1})
    advance()
    closes = datetime.fromisoformat(runs()[0]["wake_at"]).astimezone(ZoneInfo("America/New_York"))
    assert f"{closes:%H:%M:%S}" == "09:00:00"
    advance(25 * 3600)
    assert shown_to() == ["1: 1"]


@pytest.mark.parametrize(
    ("keys", "shown"), [("0", ["2: 1 2"]), ("1", ["2: 0 2"]), ("012", []), ("210", [])]
)
@pytest.mark.parametrize("has_closed", [False, True])
def test_a_cancelled_trigger_leaves_its_digest_and_an_empty_one_sends_nothing(
    api, make_workflow, send, ada, advance, runs, shown_to, keys, shown, has_closed
):
    make_workflow(GATHER, MINUTE, LISTED)
    for n in range(3):
        send(workflow="flow", data={"n": n}, cancel_key=n)
    advance()
    advance(60 if has_closed else 0)
    for key in keys:
        api.post("/workflow-runs/cancel", {"cancel_key": key}, expect=200)
    assert any(run["wake_at"] for run in runs()) == bool(shown)
    advance(60)
    advance(60)
    assert (shown_to(), OpenDigest.objects.count()) == (shown, 0)


def test_a_digests_mail_is_cancelled_only_with_its_last_trigger(
    app, make_workflow, send, ada, mailbox, advance
):
    make_workflow(GATHER, MAIL)
    for key in "ab":
        send(workflow="flow", cancel_key=key)
    advance()
    advance(60)
    assert [cancel_by_key(app, key).cancelled_entries for key in "ab"] == [0, 1]


def race(first, second):
    """`second` starts while `first` has yet to commit, and must wait for it."""
    has_run, may_commit = Event(), Event()

    def on_own_connection(work, *, holds):
        try:
            with transaction.atomic():
                work()
                if holds:
                    has_run.set()
                    may_commit.wait(60)
        finally:
            connection.close()

    def is_waiting():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT FROM pg_stat_activity"
                " WHERE datname = current_database() AND wait_event_type = 'Lock'"
            )
            return cursor.rowcount

    with ThreadPoolExecutor(2) as pool:
        try:
            jobs = [pool.submit(on_own_connection, first, holds=True)]
            assert has_run.wait(60)
            jobs.append(pool.submit(on_own_connection, second, holds=False))
            wait_for(is_waiting, 30)
        finally:
            may_commit.set()
        for job in jobs:
            job.result()


def race_batches(app):
    """Two workers get one person's runs at once only if some of them are of a bulk send."""
    ids = list(Run.objects.order_by("pk").values_list("pk", flat=True))
    Run.objects.filter(pk__in=ids[len(ids) // 2 :]).update(is_bulk=True)
    race(lambda: advance_batch(app.pk, is_bulk=False), lambda: advance_batch(app.pk, is_bulk=True))


@pytest.mark.django_db(transaction=True)
class TestTwoWorkers:
    @pytest.fixture
    def work(self, app, monkeypatch):
        monkeypatch.setattr(claimer, "BATCH_SIZE", 1)
        return lambda: advance_batch(app.pk, is_bulk=False)

    def test_two_triggers_at_the_same_instant_make_one_digest(
        self, app, make_workflow, send, ada, advance, shown_to
    ):
        make_workflow(GATHER, LISTED)
        for n in range(2):
            send(workflow="flow", data={"n": n})
        race_batches(app)
        advance(60)
        assert shown_to() == ["2: 0 1"]

    @pytest.mark.parametrize(
        ("joins_first", "shown"), [(True, ["2: 0 1"]), (False, ["1: 0", "1: 1"])]
    )
    def test_a_trigger_that_races_the_windows_end_lands_in_one_digest(
        self, make_workflow, send, ada, work, advance, shown_to, joins_first, shown
    ):
        make_workflow(GATHER, LISTED)
        send(workflow="flow", data={"n": 0})
        advance()
        OpenDigest.objects.update(closes_at=Now() - timedelta(seconds=1))
        send(workflow="flow", data={"n": 1})
        race(*((work, close_digests) if joins_first else (close_digests, work)))
        advance()
        advance(60)
        assert shown_to() == shown

    def test_a_cancel_that_races_a_step_leaves_nothing_to_go_out(
        self, app, make_workflow, send, ada, mailbox, work, runs
    ):
        make_workflow(MAIL, MINUTE, MAIL)
        send(workflow="flow", cancel_key="k")
        race(work, lambda: cancel_by_key(app, "k"))
        assert list(Entry.objects.values_list("status", flat=True)) == ["cancelled"]
        assert runs()[0]["status"] == "cancelled"
