import pytest

from channels.inbound import Receipt, ReceiptEvent
from channels.outcomes import Unknown
from tests.fixtures.receivers import Answer
from tests.outbox.rows import fresh, state


def test_mail_without_a_final_reply_is_resent_under_the_same_message_id(
    smtp, smtp_server, queue_entry, deliver, pass_time
):
    smtp_server.final_replies.append(None)
    entry = queue_entry("email", address="ada@example.com")
    deliver()
    pass_time(290)
    deliver()
    assert fresh(entry).status == "sent_unconfirmed"

    for _ in range(2):
        pass_time(11)
        deliver()

    first, second = (mail.message["Message-ID"] for mail in smtp_server.received)
    assert first == second
    assert fresh(entry).status == "sent"


def test_resending_ends_when_the_retries_do(
    webhook, receiver, queue_entry, deliver, pass_time, set_policy
):
    set_policy(max_retry=1)
    receiver.respond = lambda request: Answer(hang_up=True)
    entry = queue_entry()

    for _ in range(5):
        deliver()
        pass_time(301)

    assert len(receiver.received) == 2
    assert state(entry) == ("dead", "retries_exhausted")


@pytest.fixture
def doubtful(script, make_account, queue_entry, deliver):
    make_account("scripted")
    script.answers["scripted"].append(Unknown("No answer.", request_id="request-1"))
    entry = queue_entry("sms")
    deliver()
    return fresh(entry)


def test_an_sms_in_doubt_is_held_and_not_resent(doubtful, script, deliver, pass_time):
    assert (doubtful.status, doubtful.channel_request_id) == ("sent_unconfirmed", "request-1")

    pass_time(301)
    deliver()

    assert state(doubtful) == ("dead", "unconfirmed")
    assert len(script.sent) == 1


@pytest.mark.parametrize("after", [3, 301])
def test_a_look_up_settles_it(after, doubtful, script, tick, pass_time):
    script.found = Receipt(event=ReceiptEvent.DELIVERED)

    pass_time(after)
    tick()

    assert fresh(doubtful).status == "delivered"
