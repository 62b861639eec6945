import asyncio
from datetime import UTC, datetime

import pytest

from channels import client, loop
from channels.attempt import Forbidden, NoAnswer, NotSent
from channels.response import MAX_ANSWER_BYTES, MAX_RETRY_AFTER, parse_retry_after
from tests.fixtures.providers import server_tls
from tests.fixtures.receivers import HANG, Answer, Receiver


def post(url, **options):
    return loop.run(client.post(url, **options))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_however_it_is_named(receiver, configure, host):
    configure(allowed_networks=[])

    with pytest.raises(Forbidden, match="NOTIFY_ALLOWED_NETWORKS"):
        post(f"http://{host}:{receiver.port}/")

    assert receiver.received == []


def test_redirects_are_not_followed_and_cookies_not_kept(receiver):
    receiver.script(Answer(307, headers={"Location": "/elsewhere", "Set-Cookie": "a=b"}))
    url = f"http://localhost:{receiver.port}/"

    assert [post(url).status, post(url).status] == [307, 200]
    assert [request.path for request in receiver.received] == ["/", "/"]
    assert "cookie" not in receiver.received[1].headers


def test_an_endless_answer_is_cut_at_the_size_limit(receiver):
    receiver.script(Answer(drip=(b"x" * 65536, 0)))

    assert len(post(receiver.url).body) == MAX_ANSWER_BYTES


def test_a_dripping_answer_is_cut_at_the_time_limit_and_its_status_stands(receiver, monkeypatch):
    monkeypatch.setattr(client, "MAX_BODY_SECONDS", 0.1)
    receiver.script(Answer(drip=(b"x", 1)))

    response = post(receiver.url)

    assert response.status == 200
    assert len(response.body) <= 2


def test_a_call_outside_a_send_has_its_own_time_limit(receiver, monkeypatch):
    monkeypatch.setattr(client, "DEFAULT_TIMEOUT", 0.3)
    receiver.script(HANG)

    with pytest.raises(NoAnswer, match="timed out"):
        post(receiver.url)


def test_losing_the_answer_to_a_repeatable_request_leaves_no_doubt(receiver):
    receiver.script(Answer(hang_up=True))

    with pytest.raises(NotSent):
        post(receiver.url, repeatable=True)


def test_certificates_are_verified(allow_loopback, authority):
    with (
        Receiver(server_tls(authority)) as genuine,
        Receiver(server_tls(authority, "other.example")) as impostor,
    ):
        assert post(genuine.url).ok
        with pytest.raises(NotSent, match="certificate"):
            post(impostor.url)


@pytest.mark.parametrize("url", ["file:///token", "http://", "http://127.0.0.1:99999/token"])
def test_a_bad_url_is_not_sent_and_not_repeated_in_the_error(url):
    with pytest.raises(NotSent) as caught:
        post(url)

    assert "token" not in str(caught.value)


def test_parameters_are_added_to_the_query(receiver):
    post(f"{receiver.url}/?key=1", params={"sign": "a+b/c= 中"})

    assert receiver.received[0].query == {"key": "1", "sign": "a+b/c= 中"}


def test_a_slow_host_does_not_use_up_the_connections(receiver):
    receiver.respond = lambda request: HANG

    async def many():
        return await asyncio.gather(*(client.post(receiver.url) for _ in range(150)))

    responses = loop.submit(many())
    receiver.wait_for(150)
    receiver.release()

    assert all(response.ok for response in responses.result())


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("3", 3),
        ("0", 1),
        ("-5", 1),
        ("1e99", MAX_RETRY_AFTER),
        ("Fri, 02 Jan 2026 00:01:30 GMT", 90),
        ("Thu, 01 Jan 2026 00:00:00 -0000", 1),
        ("nan", None),
        ("soon", None),
        ("", None),
    ],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert parse_retry_after(header, datetime(2026, 1, 2, tzinfo=UTC)) == seconds
