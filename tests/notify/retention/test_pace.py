from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.db.models.functions import Now
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from core.models import Notification
from notify.retention import pace, sweeper, tasks
from notify.retention.models import Sweep
from outbox.models import Entry
from tests.notify.retention.test_sweeping import pass_days, prune


@pytest.fixture
def due_entries(plant_entries):
    plant_entries(3, status="sent")
    pass_days(91)


def rest_of(kind):
    return Sweep.objects.get(kind=kind).due_at - timezone.now()


def test_the_task_requeues_itself_until_nothing_is_due(due_entries, configure, monkeypatch):
    configure(loop_time_limit_seconds=1e-9)
    requeued = []
    monkeypatch.setattr(tasks.sweep, "delay", lambda: requeued.append(tasks.sweep()))

    tasks.sweep()

    assert requeued and not Notification.objects.exists()


def test_one_worker_sweeps_at_a_time_until_its_lease_ends(due_entries):
    Sweep.objects.create(kind="events", held_until=Now() + sweeper.LEASE)
    assert not sweeper.sweep()
    assert Entry.objects.count() == 3

    Sweep.objects.update(held_until=Now() - timedelta(seconds=1))
    sweeper.sweep()
    assert Entry.objects.count() == 0


def test_a_scan_rests_by_what_it_found(due_entries):
    Sweep.objects.create(kind="notifications", wasted_seconds=36)

    sweeper.sweep()

    assert rest_of("entries") <= sweeper.BUSY_REST < rest_of("events") <= sweeper.IDLE_REST
    assert timedelta(minutes=55) < rest_of("notifications") < sweeper.LONGEST_REST


def test_the_sweep_pauses_only_while_sends_arrive(send, ada, monkeypatch):
    pauses = []
    monkeypatch.setattr(pace, "time", SimpleNamespace(sleep=pauses.append))
    own = pace.Pace()

    own.give_way(0.1)
    send(channels=["in_app"])
    own.give_way(0.25)
    own.give_way(0.1)

    assert pauses == [0.25 * pace.PAUSE_PER_WORK]


def test_the_statements_do_not_grow_with_the_rows(api, ada, mailbox):
    def statements(count):
        item = {"to": "ada", "content": {"title": "Hi"}, "channels": ["email"], "inbox": False}
        api.post("/notifications/batch", {"items": [item] * count}, expect=202)
        Entry.objects.update(status="sent")
        pass_days(91)
        with CaptureQueriesContext(connection) as run:
            prune()
        assert not Notification.objects.exists()
        return len(run)

    assert statements(1) == statements(150)
