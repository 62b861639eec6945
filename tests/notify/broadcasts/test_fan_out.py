import threading
from datetime import timedelta

import pytest
from django.db import OperationalError, connection, connections
from django.db.models.functions import Now
from django.test.utils import CaptureQueriesContext

from core.models import Recipient, Snapshot
from inbox.models import InboxMessage
from notify.broadcasts import tasks
from notify.broadcasts.fanout import runner
from notify.broadcasts.models import Broadcast
from notify.broadcasts.signals import broadcast_completed
from outbox.models import Entry


def make_due():
    Broadcast.objects.update(due_at=Now() - timedelta(seconds=1))


def titles(as_recipient, name):
    return [item["title"] for item in as_recipient(name).get("/messages", expect=200)["items"]]


def test_the_call_only_creates_the_job(api, make_people, start_broadcast, reached, as_recipient):
    make_people(3)
    job = start_broadcast(name="Spring")
    assert (job["status"], job["total_count"], reached(job)) == ("running", 3, [])

    tasks.fan_out()

    (job,) = api.get("/broadcasts", status="completed", expect=200)["items"]
    assert (job["name"], job["counts"]["inbox"], job["progress"]) == ("Spring", 3, 1)
    assert titles(as_recipient, "u2") == ["Sale"]


def test_a_repeated_command_answers_with_the_first_job(api, start_broadcast):
    start_broadcast(command_id="c1", dry_run=True, expect=200)
    first = start_broadcast(command_id="c1")
    assert start_broadcast(command_id="c1", expect=200)["id"] == first["id"]
    assert start_broadcast(command_id="c1", name="x", expect=409)["code"] == "REQUEST_CONFLICT"

    api.headers["Idempotency-Key"] = "k1"
    assert start_broadcast()["id"] == start_broadcast(expect=200)["id"] != first["id"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"sensitive": True}, "sensitive"),
        ({"to": ["ada"]}, "to"),
        ({"inbox": False}, "channels"),
        ({"content": {"body": "No title"}}, "content.title"),
        ({"local_time": "2030-01-31T09:00:00Z"}, "local_time"),
        ({"local_time": "2030-01-31T09:00", "send_at": "2030-01-31T09:00:00Z"}, "local_time"),
        ({"variants": [{"name": "a"}]}, "variants.0.content"),
        ({"variants": [{"name": "a", "weight": 0}]}, "variants.0.weight"),
        ({"variants": [{"name": "a", "content": {"title": "A"}}] * 2}, "variants.1.name"),
        ({"batch_size": 0}, "batch_size"),
    ],
)
def test_a_request_that_cannot_go_names_its_field(start_broadcast, fields, named):
    assert named in start_broadcast(expect=400, **fields)["details"]


def test_a_text_that_can_render_for_no_one_is_refused_at_once(make_template, start_broadcast):
    make_template("sale", {"title": "{{ discount }} off"})
    assert "discount" in start_broadcast(template="sale", expect=422)["message"]


def test_another_app_sees_nothing_and_a_send_key_cannot_broadcast(
    app, api_for, other_api, start_broadcast
):
    path = f"/broadcasts/{start_broadcast()['id']}"
    for tail in ("", "/recipients"):
        other_api.get(path + tail, expect=404)
    for command in ("pause", "resume", "cancel", "recall", "retry-failed"):
        other_api.post(f"{path}/{command}", expect=404)
    other_api.patch(path, {}, expect=404)
    api_for(app, ["send", "read"]).post("/broadcasts", {}, expect=403)


@pytest.mark.parametrize("name", ["", "{{ recipient.id }}"])
def test_content_is_stored_once_for_each_locale(
    api, make_people, make_template, start_broadcast, fan_out, as_recipient, name
):
    locales = {"en": {"title": f"Hello{name}"}, "zh": {"title": f"你好{name}"}}
    make_template("hello", locales=locales, default_locale="en")
    make_people(2, "zh", locale="zh-Hant-TW")
    make_people(2, "fr", locale="fr")
    job = start_broadcast(template="hello", batch_size=3)
    api.post("/templates/hello/archive", expect=200)

    fan_out(job)

    assert Snapshot.objects.count() == 2
    assert titles(as_recipient, "zh1") == ["你好" + (name and "zh1")]
    assert titles(as_recipient, "fr1") == ["Hello" + (name and "fr1")]


def test_a_text_that_fails_for_one_stops_no_other_and_can_be_retried(
    api, make_people, make_template, broadcast, fan_out, reached
):
    make_template("plan", {"title": "Your {{ recipient.attributes.plan }} plan"})
    make_people(2, "ok", attributes={"plan": "pro"})
    make_people(3, "bare")
    job = broadcast(template="plan", batch_size=2)
    assert (job["status"], job["success_count"], job["failure_count"]) == ("completed", 2, 3)
    path = f"/broadcasts/{job['id']}"
    failure = api.get(f"{path}/recipients", outcome="failure", expect=200)["items"][0]
    assert (failure["recipient"], failure["reason"]) == ("bare2", "render_error")
    assert "plan" in failure["detail"]
    explained = api.get(f"/notifications/{job['notification_id']}/explain?recipient=bare2")
    assert explained.json()["steps"][-1]["detail"] == failure["detail"]

    Recipient.objects.filter(external_id="bare0").update(attributes={"plan": "free"})
    Recipient.objects.filter(external_id="bare1").update(active=False)
    assert api.post(f"{path}/retry-failed", expect=200)["retried_count"] == 3
    job = fan_out(job)

    assert (job["status"], reached(job)) == ("completed", ["bare0", "ok0", "ok1"])
    assert (job["success_count"], job["skipped_count"], job["failure_count"]) == (3, 1, 1)


def test_one_event_reaches_a_person_once_by_send_or_by_broadcast(
    api, make_people, broadcast, reached
):
    make_people(3)
    event = {"content": {"title": "Exam"}, "event_id": "e1", "channels": ["in_app"]}
    api.post("/notifications", {"to": "u0", **event}, expect=202)
    job = broadcast(**event)
    assert (reached(job), job["skipped_count"]) == (["u1", "u2"], 1)
    repeat = api.post("/notifications", {"to": "u2", **event}, expect=200)
    assert repeat["id"] == job["notification_id"]


def test_a_failed_batch_is_undone_and_tried_again_after_a_wait(
    api, make_people, start_broadcast, fan_out, reached, monkeypatch
):
    make_people(5)
    job = fan_out(start_broadcast(batch_size=2, channels=["email"]), batches=1)
    with monkeypatch.context() as patch:
        patch.setattr(runner, "skip", lambda *_: connection.cursor().execute("SELECT 1 / 0"))
        job = fan_out(job)
        assert (job["status"], job["success_count"], len(reached(job))) == ("running", 2, 2)
        assert "(try 1). DataError: division by zero" in job["error_message"]
        for _ in range(runner.MAX_TRIES - 1):
            make_due()
            job = fan_out(job)
        assert job["status"] == "failed"

    api.post(f"/broadcasts/{job['id']}/resume", expect=200)
    job = fan_out(job)
    assert (job["status"], job["error_message"], job["success_count"]) == ("completed", None, 5)
    assert (len(reached(job)), Entry.objects.count()) == (5, 5)


def test_jobs_take_turns(make_people, start_broadcast, fan_out):
    make_people(10)
    first, second = start_broadcast(batch_size=2), start_broadcast(batch_size=2)
    assert fan_out(first, batches=4)["success_count"] == 4
    assert fan_out(second, batches=0)["success_count"] == 4


@pytest.mark.django_db(transaction=True)
def test_workers_side_by_side_double_no_one(make_people, start_broadcast, fan_out):
    make_people(60)
    jobs = [start_broadcast(batch_size=5, channels=["email"], inbox=False) for _ in range(2)]

    def work():
        while runner.run_next_batch():
            pass
        connection.close()

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [fan_out(job, batches=0)["status"] for job in jobs] == ["completed"] * 2
    pairs = list(Entry.objects.values_list("notification", "recipient"))
    assert len(pairs) == len(set(pairs)) == 120


@pytest.mark.parametrize("channels", [["in_app"], ["email", "push"]])
def test_a_batch_costs_the_same_queries_whatever_its_size(make_people, start_broadcast, channels):
    def queries_for_one_batch():
        start_broadcast(channels=channels)
        with CaptureQueriesContext(connection) as queries:
            runner.run_next_batch()
        return len(queries)

    make_people(1)
    queries_for_one_batch()  # Fills the app's caches.
    few = queries_for_one_batch()
    make_people(200, "v")
    assert queries_for_one_batch() == few < 25
    assert InboxMessage.objects.count() == 203


def test_completion_is_announced_once_with_the_counts(make_people, broadcast):
    heard = []

    def listen(completion, **_):
        heard.append(completion)

    broadcast_completed.connect(listen)
    make_people(3)
    job = broadcast(batch_size=2)
    broadcast_completed.disconnect(listen)
    assert [(str(each.broadcast_id), each.success_count) for each in heard] == [(job["id"], 3)]


def test_variants_follow_their_weights_and_keep_their_people(make_people, broadcast):
    make_people(200)
    variants = [
        {"name": "a", "weight": 3, "content": {"title": "A"}},
        {"name": "b", "weight": 1, "content": {"title": "B"}},
    ]
    first, second = broadcast(variants=variants), broadcast(variants=variants[::-1], batch_size=70)

    def assigned(job):
        copies = InboxMessage.objects.filter(notification=job["notification_id"])
        return dict(copies.values_list("recipient__external_id", "snapshot__content__title"))

    assert assigned(first) == assigned(second)
    assert 130 < first["variants"][0]["success_count"] < 170


def test_each_variant_has_its_delivery_and_read_rate(
    api, make_people, make_account, broadcast, deliver, as_recipient, smtp_server
):
    make_account("smtp", smtp_server.config)
    make_people(12)
    variants = [{"name": name, "content": {"title": name}} for name in "ab"]
    job = broadcast(variants=variants, channels=["email"])
    assert [variant["delivery_rate"] for variant in job["variants"]] == [0, 0]
    deliver()
    (read,) = titles(as_recipient, "u0")
    as_recipient("u0").post("/messages/read-all", expect=200)

    for variant in api.get(f"/broadcasts/{job['id']}", expect=200)["variants"]:
        share = (variant["name"] == read) / variant["success_count"]
        assert (variant["delivery_rate"], variant["read_rate"]) == (1, round(share, 4))


def test_a_time_limit_that_strikes_just_after_the_count_loses_no_broadcast(
    make_people, start_broadcast, fan_out, monkeypatch
):
    make_people(2)
    wrapper, failures = type(connections["default"]), [OperationalError("Cancelled.")]
    roll_back = wrapper._savepoint_rollback

    def be_cancelled_once(database, savepoint):
        if failures:
            raise failures.pop()
        roll_back(database, savepoint)

    monkeypatch.setattr(wrapper, "_savepoint_rollback", be_cancelled_once)
    assert fan_out(start_broadcast())["success_count"] == 2
    assert not failures
