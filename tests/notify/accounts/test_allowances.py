from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.db.models.functions import Now
from django.test.utils import CaptureQueriesContext

from channels.models import Account
from channels.outcomes import AccountFault
from core.redis.client import try_redis
from notify.explain.block_reasons import block_reason_of
from outbox.accounts import allowances
from outbox.models import Entry
from outbox.worker.complete.completer import complete
from outbox.worker.prepare.jobs import prepare
from outbox.worker.results import Result
from tests.outbox.steps import claim, in_threads

NOON = datetime(2100, 1, 1, 12, tzinfo=UTC)  # Ahead of the real clock, so what waits is not due.


@pytest.fixture(autouse=True)
def move_to(monkeypatch):
    def move(now):
        monkeypatch.setattr(allowances, "database_now", lambda: now)

    def move_and_release(now):
        move(now)
        Entry.objects.filter(status="pending", due_at__lte=now).update(due_at=Now())

    move(NOON)
    return move_and_release


@pytest.fixture
def limited(api, smtp_server):
    body = {"code": "main", "channel": "email", "provider": "smtp", "config": smtp_server.config}
    return lambda expect=201, **limits: api.post("/accounts", body | limits, expect=expect)


def states():
    return Counter(
        reason or status for status, reason in Entry.objects.values_list("status", "reason")
    )


def why():
    entry = Entry.objects.filter(status="pending").first()
    return block_reason_of(entry.notification, entry)


def test_a_broadcast_follows_the_schedule_and_leaves_room_for_a_password_reset(
    limited, make_people, broadcast, deliver, api, move_to, configure
):
    configure(public_url="https://notify.example.com")
    limited(warm_up={"daily_caps": [5, 10]})
    make_people(25)
    broadcast(channels=["email"])
    deliver()
    assert states() == {"sent": 4, "daily_cap": 21}
    assert "cap of 5 today. Bulk mail stops at 4" in why()

    reset = {"to": "u24", "channels": ["email"], "content": {"title": "Reset", "body": "Code"}}
    api.post("/notifications", reset, expect=202)
    deliver()
    assert states() == {"sent": 5, "daily_cap": 21}
    assert api.get("/accounts/main", expect=200)["warm_up_today"] == {"day": 1, "cap": 5, "used": 5}

    for day, sent in [(1, 13), (2, 21), (3, 26)]:
        move_to(NOON + timedelta(days=day))
        deliver()
        assert states()["sent"] == sent
    assert not Entry.objects.exclude(retry_count=0, first_failed_at=None).exists()


def test_idle_days_do_not_move_the_schedule_on(limited, queue_entries, deliver, move_to, api):
    limited(warm_up={"daily_caps": [1, 2, 50]})
    queue_entries(1, "email", address="a@example.com")
    deliver()
    move_to(NOON + timedelta(days=9))
    assert api.get("/accounts/main", expect=200)["warm_up_today"] == {"day": 2, "cap": 2, "used": 0}


def test_one_domain_waits_for_later_windows_and_holds_up_no_other(
    limited, queue_entries, deliver, move_to
):
    minute = {"count": 2, "per_seconds": 60}
    limited(domain_limits={"Bücher.test": minute, "*": minute | {"count": 3}})
    queue_entries(6, "email", address="u{n}@BÜCHER.test")
    queue_entries(3, "email", address="u{n}@a.test")
    queue_entries(3, "email", address="u{n}@b.test")
    deliver()
    assert states() == {"sent": 8, "domain_limit": 4}
    assert "at most 2 in 60 s" in why()
    due = Entry.objects.filter(status="pending").values_list("due_at", flat=True)
    assert sorted((at - NOON).seconds for at in due) == [60, 60, 120, 120]

    move_to(NOON + timedelta(seconds=60))
    deliver()
    assert states() == {"sent": 10, "domain_limit": 2}


@pytest.mark.django_db(transaction=True)
def test_the_cap_holds_across_workers_and_a_flush_and_a_change_releases(
    limited, queue_entries, deliver, api
):
    limited(warm_up={"daily_caps": [7]})
    queue_entries(20, "email", address="u{n}@example.com")
    claimed, held = claim("email"), []
    parts = [claimed[n::4] for n in range(4)]
    with in_threads(
        *(lambda own=own: held.extend(allowances.hold_over_limits(own)) for own in parts)
    ):
        pass
    assert len(held) == 13
    Entry.objects.filter(pk__in=held).update(lease_token=None, leased_until=None)
    Entry.objects.exclude(pk__in=held).delete()
    assert try_redis(lambda redis: redis.flushall())
    deliver()
    assert states() == {"daily_cap": 13}

    api.patch("/accounts/main", {"warm_up": {"daily_caps": [10]}}, expect=200)
    deliver()
    assert states() == {"sent": 3, "daily_cap": 10}
    api.patch("/accounts/main", {"warm_up": None}, expect=200)
    deliver()
    assert states() == {"sent": 13}


def test_an_outage_does_not_use_up_the_cap(limited, queue_entries, api):
    limited(warm_up={"daily_caps": [5]})
    queue_entries(3, "email", address="u{n}@example.com")
    jobs = prepare(claim("email"))
    assert api.get("/accounts/main", expect=200)["warm_up_today"]["used"] == 3
    complete([Result(job.entry, AccountFault("Down.")) for job in jobs])
    assert api.get("/accounts/main", expect=200)["warm_up_today"]["used"] == 0


def test_an_account_without_limits_costs_no_query(limited, queue_entries):
    limited()
    queue_entries(3, "email", address="u{n}@example.com")
    claimed = claim("email")
    with CaptureQueriesContext(connection) as queries:
        assert allowances.hold_over_limits(claimed) == {}
        allowances.refund_unsent([Result(entry) for entry in claimed])
    assert (len(claimed), len(queries)) == (3, 0)


def test_bad_limits_name_their_cause(limited):
    one = {"count": 1, "per_seconds": 1}
    assert "daily_caps" in str(limited(400, warm_up={"daily_caps": [0]}))
    assert "neither a domain" in str(limited(400, domain_limits={"me@a.test": one}))
    assert "twice" in str(limited(400, domain_limits={"a.test": one, "A.test": one}))
    webhook = {"channel": "webhook", "provider": "webhook", "config": {}}
    assert "Only an email" in str(limited(400, warm_up={"daily_caps": [1]}, **webhook))


def test_the_console_sets_and_shows_them(admin_client, app):
    form = {"app": app.pk, "code": "main", "channel": "email", "enabled": "on"}
    form |= {"config_host": "mail.example.com", "config_from": "a@example.com"}
    add = "/admin/channels/account/add/?provider=smtp"
    refused = admin_client.post(add, form | {"warm_up": "0"})
    assert list(refused.context["adminform"].form.errors) == ["warm_up"]
    admin_client.post(add, form | {"warm_up": "50"})
    page = admin_client.get(f"/admin/channels/account/{Account.objects.get().pk}/change/")
    assert "Warm-up day 1: 0 of 50 used." in page.text


def test_a_broadcast_promises_no_time_before_its_held_entries_are_due(
    limited, make_people, broadcast, deliver, api, configure
):
    configure(public_url="https://notify.example.com")
    limited(warm_up={"daily_caps": [5]})
    make_people(10)
    job = broadcast(channels=["email"])
    deliver()
    left = api.get(f"/broadcasts/{job['id']}", expect=200)["seconds_left"]
    last_due = datetime(2100, 1, 3, tzinfo=UTC)
    assert left == pytest.approx((last_due - datetime.now(UTC)).total_seconds(), abs=600)
