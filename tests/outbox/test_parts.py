import pytest

from channels.models import Suppression
from channels.outcomes import Accepted, AddressDead, Rejected, RetryLater
from channels.vocabulary import SuppressionReason
from core.models import Address
from tests.outbox.rows import fresh, state, statuses


@pytest.fixture
def long_text(make_notification):
    return make_notification({"body": "one\ntwo\nthree", "card": {"title": "Order 17"}})


def parts(entry):
    return list(entry.parts.order_by("sequence").values_list("success", "platform_msg_id"))


def test_a_retry_sends_only_the_missing_parts(
    script, make_account, long_text, queue_entry, deliver, pass_time
):
    make_account("scripted", channel="chat")
    script.answers["scripted"].extend([Accepted("a"), RetryLater("Busy."), *map(Accepted, "bc")])
    entry = queue_entry("chat", notification=long_text)

    deliver()
    cut_off = fresh(entry)
    assert (cut_off.partial_failure, cut_off.stream_aborted_at_chunk) == (True, 1)
    assert parts(entry) == [(True, "a"), (False, ""), (False, "")]

    pass_time(70)
    deliver()
    sent = fresh(entry)
    assert script.payloads == ["one", "two", "two", "three"]
    assert parts(entry) == [(True, "a"), (True, "b"), (True, "c")]
    assert (sent.status, sent.channel_msg_id) == ("sent", "a")
    assert (sent.partial_failure, sent.stream_aborted_at_chunk) == (False, None)
    assert sent.degraded_reason == "The card is shown as text."


def test_a_half_sent_message_does_not_fail_over(
    script, make_account, long_text, queue_entry, deliver, pass_time
):
    for rank, code in enumerate(["main", "spare"]):
        make_account("scripted", code=code, rank=rank)
    script.answers["main"].extend([Accepted(), RetryLater("Busy."), RetryLater("Busy.")])
    entry = queue_entry("sms", notification=long_text)

    for _ in range(3):
        deliver()
        pass_time(140)

    assert set(script.accounts_tried) == {"main"}
    assert fresh(entry).status == "sent"


def test_a_rejected_part_leaves_a_dead_entry_that_says_how_far_it_got(
    script, make_account, long_text, queue_entry, deliver
):
    make_account("scripted", channel="chat")
    script.answers["scripted"].extend([Accepted(), Accepted(), Rejected("Forbidden word.")])
    entry = queue_entry("chat", notification=long_text)

    deliver()

    assert state(entry) == ("dead", "rejected")
    assert (fresh(entry).partial_failure, fresh(entry).stream_aborted_at_chunk) == (True, 2)


def test_one_dead_device_of_three_is_dropped(
    app, script, make_account, make_recipient, queue_entries, deliver
):
    make_account("scripted", channel="push")
    ada = make_recipient()
    for entry in queue_entries(3, "push", recipient_id=ada.pk, address="token-{n}"):
        Address.objects.create(app=app, recipient=ada, channel="push", address=entry.address)
    script.answers["scripted"].append(AddressDead("Unregistered", SuppressionReason.DEAD_TOKEN))

    deliver()

    assert statuses() == {"sent": 2, "dead": 1}
    assert sorted(ada.addresses.values_list("address", flat=True)) == ["token-1", "token-2"]
    assert Suppression.objects.values_list("address", "reason").get() == ("token-0", "dead_token")
