import io

import pytest
from django.core.management import call_command

from notify_client.django.management.commands import notify_relay


@pytest.mark.parametrize("is_terminal", [True, False])
def test_an_idle_relay_tells_a_person_and_not_cron(monkeypatch, is_terminal):
    monkeypatch.setattr(notify_relay, "relay", notify_relay.Relayed)
    output = io.StringIO()
    output.isatty = lambda: is_terminal

    call_command(notify_relay.Command(), stdout=output)

    assert output.getvalue() == ("Nothing is due to be sent.\n" if is_terminal else "")
