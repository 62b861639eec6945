import pytest

from channels.outcomes import AccountFault, Concern, RetryLater, Unknown
from outbox.gate import Send, Suppress
from outbox.models import Circuit, Entry, Pause
from outbox.signals import account_state_changed
from tests.fixtures.receivers import Answer
from tests.outbox.rows import fresh, seconds_until, state, statuses


@pytest.fixture
def alarms():
    seen = []

    def listen(change, **_):
        seen.append(change.failing)

    account_state_changed.connect(listen)
    yield seen
    account_state_changed.disconnect(listen)


@pytest.fixture
def ranked(script, make_account):
    return [make_account("scripted", code=code, rank=n) for n, code in enumerate(["main", "spare"])]


def test_a_wrong_password_kills_nothing_however_long_it_lasts(
    make_account, smtp_server, queue_entries, deliver, pass_time, set_policy, alarms
):
    set_policy(ttl_seconds=60, max_retry=1)
    smtp_server.password = "right"
    account = make_account("smtp", smtp_server.config | {"password": "wrong"})
    queue_entries(40, "email", address="{n}@example.com")

    for _ in range(4):
        deliver()
        pass_time(100)
    deliver()
    assert statuses() == {"pending": 40}
    assert "535" in Circuit.objects.get().error

    account.config = smtp_server.config
    account.save()
    deliver()

    assert statuses() == {"sent": 40}
    assert not Entry.objects.exclude(retry_count=0).exists()
    assert alarms == [True, False]


def test_one_probe_goes_out_at_intervals_that_grow_to_a_minute(
    webhook, receiver, queue_entries, deliver, pass_time
):
    receiver.respond = lambda request: Answer(401)
    queue_entries(3)
    deliver()

    for probes, interval in enumerate([2, 4, 8, 16, 32, 60, 60], start=1):
        pass_time(seconds_until(Circuit.objects.get().next_probe_at))
        deliver()
        assert len(receiver.received) == 3 + probes
        assert interval - 2 < seconds_until(Circuit.objects.get().next_probe_at) <= interval


def test_a_host_that_is_down_for_many_tries_opens_the_circuit(
    webhook, receiver, queue_entries, queue_entry, deliver, pass_time, set_policy
):
    set_policy(ttl_seconds=100)
    receiver.stop()
    early = queue_entry()
    deliver()
    assert (fresh(early).status, Circuit.objects.get().opened_at) == ("failed", None)

    *_, last = queue_entries(30)
    deliver()
    assert state(last) == ("pending", "account_down")
    pass_time(1000)
    deliver()

    receiver.start()
    pass_time(61)
    deliver()
    assert statuses() == {"sent": 31}


def test_failures_between_answers_do_not_add_up(webhook, receiver, queue_entries, deliver):
    for _ in range(3):
        receiver.script(*[Answer(503)] * 6)
        queue_entries(6)
        deliver()
        queue_entries(1)
        deliver()

    assert statuses() == {"failed": 18, "sent": 3}
    assert Circuit.objects.get().opened_at is None


def test_a_probe_that_the_gate_stops_is_not_wasted(
    webhook, receiver, queue_entry, deliver, pass_time, set_gate
):
    receiver.script(Answer(401))
    stopped = queue_entry()
    deliver()
    waiting = queue_entry()
    set_gate(lambda entry: Suppress("preference") if entry.id == stopped.pk else Send())

    pass_time(2)
    deliver()

    assert fresh(waiting).status == "sent"


@pytest.mark.parametrize("failure", [AccountFault("No credit."), RetryLater("Refused.")])
def test_the_next_rank_takes_over_and_no_retry_is_spent(
    failure, ranked, script, queue_entry, deliver
):
    script.answers["main"].append(failure)
    entry = queue_entry("sms")

    deliver()

    assert script.accounts_tried == ["main", "spare"]
    entry = fresh(entry)
    assert (entry.status, entry.account.code, entry.retry_count) == ("sent", "spare", 0)


def test_when_every_rank_fails_the_retry_starts_from_the_first(
    ranked, script, queue_entry, deliver, pass_time
):
    for code in ("main", "spare"):
        script.answers[code].append(RetryLater("Refused."))
    entry = queue_entry("sms")
    deliver()
    assert (fresh(entry).status, fresh(entry).retry_count) == ("failed", 1)

    pass_time(70)
    deliver()

    assert script.accounts_tried == ["main", "spare", "main"]


def test_there_is_no_failover_after_an_unknown_outcome(
    ranked, script, queue_entry, deliver, pass_time
):
    main = ranked[0]
    main.on_unknown = "resend"
    main.save()
    script.answers["main"].extend([Unknown("No answer."), RetryLater("Refused.")])
    queue_entry("sms")

    for _ in range(3):
        deliver()
        pass_time(301)

    assert script.accounts_tried == ["main", "main"]


def test_a_named_account_and_an_address_fault_do_not_fail_over(
    ranked, script, queue_entry, deliver
):
    script.answers["main"].append(RetryLater("Mailbox busy.", concerns=Concern.ADDRESS))
    queue_entry("sms")
    deliver()
    script.answers["main"].append(AccountFault("No credit."))
    queue_entry("sms", account_id=ranked[0].pk)

    deliver()

    assert set(script.accounts_tried) == {"main"}
    assert statuses() == {"failed": 1, "pending": 1}


@pytest.mark.parametrize(("channel", "rank"), [("push", 2), ("sms", None)])
def test_only_ranked_email_and_sms_accounts_fail_over(
    channel, rank, script, make_account, queue_entry, deliver
):
    make_account("scripted", code="main", channel=channel, rank=1)
    make_account("scripted", code="spare", channel=channel, rank=rank)
    script.answers["main"].append(AccountFault("No credit."))
    queue_entry(channel)

    deliver()

    assert script.accounts_tried == ["main"]


@pytest.mark.parametrize("scope", ["app", "channel", "account", "disabled"])
def test_held_entries_wait_unwritten_and_go_when_released(
    scope, app, webhook, queue_entry, deliver
):
    entry = queue_entry()
    if scope == "disabled":
        webhook.enabled = False
        webhook.save()
    else:
        where = {"app": {}, "channel": {"channel": "webhook"}, "account": {"account": webhook}}
        Pause.objects.create(app=app, **where[scope])

    deliver()
    assert (fresh(entry).status, fresh(entry).version) == ("pending", entry.version)

    Pause.objects.all().delete()
    webhook.enabled = True
    webhook.save()
    deliver()
    assert fresh(entry).status == "sent"


def test_a_pause_holds_nothing_outside_its_scope(app, other_app, webhook, queue_entry, deliver):
    Pause.objects.create(app=app, channel="email")
    Pause.objects.create(app=other_app)
    entry = queue_entry()

    deliver()

    assert fresh(entry).status == "sent"
