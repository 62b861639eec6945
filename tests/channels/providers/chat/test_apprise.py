import logging

import pytest

from channels.accounts import check_config
from channels.outcomes import Accepted, RetryLater
from core.errors import Invalid
from tests.fixtures.providers import deliver, make_message, make_sender
from tests.fixtures.receivers import Answer

PATH_TOKEN = "abcdefghijklmnop"


@pytest.fixture
def config(receiver):
    return {"url": f"json://127.0.0.1:{receiver.port}/{PATH_TOKEN}"}


def test_only_the_installations_operator_can_switch_it_on(config, configure):
    with pytest.raises(Invalid, match="NOTIFY_UNGUARDED_PROVIDERS"):
        check_config("apprise", "chat", config)

    configure(unguarded_providers=["apprise"])
    assert check_config("apprise", "chat", config)
    with pytest.raises(Invalid, match="a service that Apprise knows"):
        check_config("apprise", "chat", {"url": "nonesuch://x"})


def test_a_message_arrives_and_pings_no_room(receiver, config):
    message = make_message(content={"title": "Hi", "body": "@everyone <!channel>"})

    assert deliver(make_sender("apprise", config), message, timeout=30) == Accepted()
    assert receiver.received[0].json["message"] == "Hi\n@\u200beveryone <\u200b!channel>"


def test_a_failure_is_tried_once_and_shows_no_secret(receiver, config, caplog):
    caplog.set_level(logging.DEBUG)
    receiver.respond = lambda request: Answer(500, f"Cannot use {PATH_TOKEN}")
    sender = make_sender("apprise", {"url": config["url"] + "?retry=2"})

    outcome = deliver(sender, make_message(), timeout=30)

    assert isinstance(outcome, RetryLater), outcome
    assert "500" in outcome.error
    assert PATH_TOKEN not in outcome.error + caplog.text
    assert len(receiver.received) == 1
