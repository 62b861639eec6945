"""A call's total deadline, and the settings that a client reads."""

import socket
import threading
from contextlib import suppress

import pytest
from django.core import mail

from notify_client import Notify, Retries, errors
from notify_client.django import EmailBackend
from tests.fixtures.receivers import HANG, Answer
from tests.stack import wait_for


@pytest.mark.parametrize("answer", [HANG, Answer(drip=(b" ", 0.01))])
def test_a_slow_answer_ends_at_the_deadline(open_client, client_class, receiver, answer):
    receiver.respond = lambda request: answer
    notify = open_client(client_class, receiver.url, "nk_key", deadline=0.2)

    with pytest.raises(errors.ConnectionFailed, match=r"deadline of 0\.2 s") as raised:
        notify.send(to="ada", template="hello")

    assert raised.value.idempotency_key
    if answer.drip:
        wait_for(lambda: all(each.name != "notify-call" for each in threading.enumerate()))


def test_headers_that_drip_end_at_the_deadline(open_client, client_class):
    done = threading.Event()

    def drip():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not done.wait(0.01):
                connection.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(errors.ConnectionFailed, match="deadline"):
            open_client(client_class, url, "nk_key", deadline=0.2).get_recipient("ada")
        done.set()


def test_a_pause_past_the_deadline_is_not_taken(open_client, client_class, receiver):
    receiver.script(Answer(503, "Down", {"Retry-After": "20"}))

    with pytest.raises(errors.UnexpectedResponse, match="503"):
        open_client(client_class, receiver.url, "nk_key", deadline=19).get_recipient("ada")


def test_a_client_reads_djangos_settings_and_has_a_short_deadline(settings, receiver, monkeypatch):
    monkeypatch.setenv("NOTIFY_API_KEY", "nk_environment")
    settings.NOTIFY_URL, settings.NOTIFY_API_KEY = receiver.url, "nk_settings"
    receiver.script(Answer(503, "Down", {"Retry-After": "5"}), Answer(200, {}))

    with Notify() as notify, pytest.raises(errors.UnexpectedResponse, match="503"):
        notify.get_recipient("ada")

    assert receiver.received[0].headers["authorization"] == "Bearer nk_settings"
    settings.NOTIFY_DEADLINE = "soon"
    with pytest.raises(ValueError, match="NOTIFY_DEADLINE"):
        Notify()
    Notify(retries=Retries(count=9)).close()  # It has said how long to try, so takes no default.


def test_silent_mail_waits_for_one_deadline_and_not_one_each(settings, receiver, caplog):
    settings.NOTIFY_URL, settings.NOTIFY_API_KEY = receiver.url, "nk_key"
    settings.EMAIL_TIMEOUT = 0.2
    receiver.respond = lambda request: HANG
    messages = [mail.EmailMessage(to=["ada@example.com"]) for _ in range(3)]

    assert EmailBackend(fail_silently=True).send_messages(messages) == 0

    assert caplog.text.count("may still have gone") == 1
