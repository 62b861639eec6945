from collections import Counter
from datetime import timedelta

import pytest
from django.db.models import F

from notify.broadcasts.models import Broadcast
from notify.preferences.topics import add_subscribers
from outbox.models import Entry


@pytest.fixture
def do(api):
    return lambda job, command, expect=200: api.post(
        f"/broadcasts/{job['id']}/{command}", expect=expect
    )


@pytest.fixture
def mail(make_account, smtp_server):
    """Gives how many mails each address has had."""
    make_account("smtp", smtp_server.config)
    return lambda: Counter(str(each.message["To"]) for each in smtp_server.received)


def once_each(*numbers):
    return {f"u{n}@example.com": 1 for n in numbers}


def test_pausing_and_restarting_leave_everyone_with_it_exactly_once(
    make_people, start_broadcast, fan_out, do, deliver, mail, reached
):
    make_people(13)
    job = start_broadcast(channels=["email"], batch_size=2)
    for batch in range(5):
        fan_out(job, batches=1)
        assert do(job, "pause")["status"] == "paused"
        deliver()
        assert (fan_out(job)["success_count"], mail().total()) == (2 * batch + 2, 2 * batch)
        assert do(job, "resume")["status"] == "running"
        deliver()
        # A worker caches the audience by its start time, so this is as good as a restart.
        Broadcast.objects.update(started_at=F("started_at") - timedelta(microseconds=1))

    fan_out(job)
    deliver()
    job = fan_out(job)
    assert (mail(), len(reached(job))) == (once_each(*range(13)), 13)
    assert job["total_count"] == job["success_count"] == job["counts"]["sent"] == 13


def test_delivery_can_be_paused_after_every_row_is_written(
    make_people, make_recipient, broadcast, do, deliver, mail
):
    make_people(2)
    make_recipient("off", {"types": {"*": {"enabled": False}}}, email="off@example.com")
    job = broadcast(channels=["email"])
    assert (job["status"], job["progress"]) == ("completed", 0)
    do(job, "pause")
    deliver()
    assert not mail()
    assert do(job, "resume")["status"] == "completed"
    deliver()
    assert mail() == once_each(0, 1)
    assert "nothing waits" in do(job, "pause", 409)["message"]
    do(job, "resume", 409)


def test_an_outage_counts_no_one_as_sent_and_all_get_it_in_the_end(
    make_people, start_broadcast, fan_out, deliver, pass_time, mail, smtp_server
):
    make_people(9)
    job = start_broadcast(channels=["email"], batch_size=3)
    fan_out(job, batches=1)
    deliver()
    smtp_server.stop()
    fan_out(job, batches=1)
    deliver()
    assert fan_out(job)["counts"]["sent"] == mail().total() == 3

    smtp_server.start()
    for _ in range(3):
        pass_time(200)
        deliver()
    assert mail() == once_each(*range(9))
    assert fan_out(job)["counts"]["sent"] == 9


def test_someone_who_unsubscribes_before_their_batch_gets_no_email(
    app, api, make_people, start_broadcast, fan_out, deliver, mail, open_page
):
    add_subscribers(app, "news", [person.external_id for person in make_people(6)])
    job = start_broadcast({"scope": "topic", "topic": "news"}, channels=["email"], batch_size=3)
    fan_out(job, batches=1)
    for who in ("u1", "u4"):
        open_page(who, type="broadcast", topics=["news"]).one_click()
    no_email = {"types": {"*": {"channels": []}}}
    api.put("/recipients/u5", {"preferences": no_email}, expect=200)
    fan_out(job)
    deliver()
    assert mail() == once_each(0, 2, 3)


def test_cancel_stops_what_has_not_gone_and_leaves_the_inbox(
    make_people, start_broadcast, fan_out, do, deliver, mail, as_recipient
):
    make_people(6)
    job = start_broadcast(channels=["email"], batch_size=2)
    fan_out(job, batches=1)
    deliver()
    fan_out(job, batches=1)
    do(job, "cancel")
    job = fan_out(job)
    deliver()
    assert (job["status"], job["counts"]["cancelled"], mail()) == ("cancelled", 2, once_each(0, 1))
    assert job["progress"] == pytest.approx(2 / 6, abs=0.001)
    assert as_recipient("u3").get("/messages/unread-count", expect=200) == {"count": 1, "unseen": 1}
    for command in ("resume", "cancel", "retry-failed"):
        do(job, command, 409)


@pytest.mark.parametrize("path", ["/broadcasts/{id}", "/notifications/{notification_id}"])
def test_recall_also_hides_the_inbox_copies(
    api, make_people, start_broadcast, fan_out, deliver, mail, as_recipient, path
):
    make_people(4)
    job = fan_out(start_broadcast(channels=["email"], batch_size=2), batches=1)
    answer = api.post(path.format(**job) + "/recall", {"reason": "Wrong price"}, expect=200)
    assert (answer["recalled"], answer["cancelled"]) == (2, 2)
    job = fan_out(job)
    deliver()
    assert (job["status"], job["success_count"], mail()) == ("recalled", 2, {})
    assert as_recipient("u0").get("/messages", expect=200)["items"] == []
    api.post(path.format(**job) + "/recall", expect=422)


def test_retry_failed_resends_to_just_those_who_did_not_get_it(
    make_people, broadcast, do, deliver, mail, smtp_server
):
    make_people(3)
    smtp_server.refusals["u1@example.com"] = ["554 5.7.1 Not today"]
    job = broadcast(channels=["email"])
    deliver()
    assert mail() == once_each(0, 2)
    assert do(job, "retry-failed")["retried_count"] == 1
    deliver()
    assert mail() == once_each(0, 1, 2)
    assert do(job, "retry-failed")["retried_count"] == 0


def test_the_rate_limit_holds_on_delivery(make_people, broadcast, deliver, mail):
    make_people(5)
    broadcast(channels=["email"], rate_limit={"count": 2, "per_seconds": 3600})
    deliver()
    deliver()
    assert (mail().total(), Entry.objects.filter(status="pending").count()) == (2, 3)
