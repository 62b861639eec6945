"""Drives the ASGI application on an event loop of its own, against real commits and real Redis."""

import asyncio
import json
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from core.auth.tokens import mint_token
from core.models import Notification, Recipient
from core.redis.client import end_cooldown
from core.redis.presence import who_is_online
from inbox import announcements
from inbox.stream import catch_up
from inbox.stream import hub as hubs
from inbox.stream.endpoint import application
from inbox.stream.threads import READING, in_thread
from inbox.writer import post_to_audience

pytestmark = pytest.mark.django_db(transaction=True)

# Far below the sweep's interval, so only an announcement or a timer can be in time.
PATIENCE_SECONDS = 10


class Client:
    def __init__(self, loop, method, query, headers):
        self.loop, self.sent, self.events, self.last_id = loop, queue.Queue(), [], None
        self.left = asyncio.Event()
        scope = {
            "method": method,
            "query_string": query.encode(),
            "headers": [(name.lower().encode(), value.encode()) for name, value in headers.items()],
        }
        self.done = asyncio.run_coroutine_threadsafe(
            application(scope, self._receive, self._send), loop
        )
        start = self.sent.get(timeout=PATIENCE_SECONDS)
        self.status = start["status"]
        self.headers = {name.decode(): value.decode() for name, value in start["headers"]}

    async def _receive(self):
        await self.left.wait()
        return {"type": "http.disconnect"}

    async def _send(self, message):
        self.sent.put(message)

    def body(self):
        return self.sent.get(timeout=PATIENCE_SECONDS)["body"].decode()

    def next(self, name):
        """The data of the next event of this name."""
        while not (found := [event for event in self.events if event["event"] == name]):
            for block in self.body().split("\n\n")[:-1]:
                if not block.startswith(":"):
                    self.events.append(dict(line.split(": ", 1) for line in block.split("\n")))
        self.events.remove(found[0])
        self.last_id = found[0].get("id", self.last_id)
        return json.loads(found[0]["data"])

    def close(self):
        self.loop.call_soon_threadsafe(self.left.set)
        self.done.result(PATIENCE_SECONDS)


@pytest.fixture
def connect(app):
    started, clients = queue.Queue(), []

    async def serve():
        stop = asyncio.Event()
        started.put((asyncio.get_running_loop(), stop))
        await stop.wait()

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    loop, stop = started.get()
    end_cooldown()

    def open_stream(
        who="ada", *, app=app, ttl=3600, tenant=None, query=None, method="GET", headers=None
    ):
        query = f"token={mint_token(app, who, ttl, tenant)[0]}" if query is None else query
        clients.append(Client(loop, method, query, headers or {}))
        return clients[-1]

    yield open_stream
    loop.call_soon_threadsafe(stop.set)
    thread.join()
    assert len(hubs.hub) == 0


def test_a_stream_starts_with_the_count_and_then_gives_only_new_messages(
    app, ada, inbox, make_message, connect
):
    make_message(ada, "Old")
    stream = connect()
    assert stream.headers["content-type"].startswith("text/event-stream")
    assert stream.next("unread") == {"count": 1, "unseen": 1, "sections": {"system": 1}}
    for title in ("First", "Second\n\nevent: forged"):
        row = make_message(ada, title, section="activity")
        assert stream.next("message") == inbox.get(f"/messages/{row.pk}", expect=200)
    assert stream.next("unread") == {
        "count": 2,
        "unseen": 2,
        "sections": {"system": 1, "activity": 1},
    }
    assert who_is_online(app.pk, ["ada", "bob"]) == {"ada"}


def test_a_change_on_another_device_arrives_with_the_new_count(ada, inbox, make_message, connect):
    row = make_message(ada)
    stream = connect()
    assert stream.next("unread")["count"] == 1
    steps = [("read", "read", 0), ("unread", "unread", 1), ("archive", "archived", 0)]
    for verb, change, count in steps:
        inbox.post(f"/messages/{row.pk}/{verb}", expect=200)
        assert stream.next("changed") == {"change": change, "ids": [str(row.pk)]}
        assert stream.next("unread")["count"] == count


def test_a_stream_hears_nothing_of_other_people(
    app, other_app, ada, make_recipient, make_message, connect
):
    stream = connect()
    theirs = make_message(make_recipient("bob"), "Bob's")
    make_message(make_recipient("ada", app=other_app), "Another Ada's")
    announcements.edited(app.pk, [theirs.notification_id])
    ours = make_message(ada, "Ours")
    announcements.edited(app.pk, [ours.notification_id])
    assert stream.next("message")["title"] == "Ours"
    assert stream.next("changed") == {"change": "edited", "ids": [str(ours.pk)]}


def test_someone_not_yet_stored_gets_their_first_message(make_recipient, make_message, connect):
    stream = connect("new")
    assert stream.next("unread")["count"] == 0
    make_message(make_recipient("new"), "Welcome")
    assert stream.next("message")["title"] == "Welcome"


def test_a_broadcast_and_its_recall_reach_every_stream(
    app, make_recipient, make_notification, connect
):
    streams = [connect(make_recipient(name).external_id) for name in ("ada", "bob")]
    broadcast = make_notification(is_broadcast=True)
    post_to_audience(broadcast, Recipient.objects.all(), broadcast.snapshot.pk)
    ids = [stream.next("message")["id"] for stream in streams]
    Notification.objects.update(recalled_at=timezone.now())
    announcements.recalled(app.pk, [broadcast.pk])
    for stream, message_id in zip(streams, ids, strict=True):
        assert stream.next("changed") == {"change": "recalled", "ids": [message_id]}
        assert [stream.next("unread")["count"] for _ in range(3)] == [0, 1, 0]


def test_a_message_is_announced_when_it_comes_due_and_uncounted_when_it_expires(
    ada, make_message, connect
):
    stream = connect()
    due = timezone.now() + timedelta(seconds=0.5)
    make_message(ada, "Scheduled", send_at=due, expires_at=due + timedelta(seconds=1.5))
    assert stream.next("message")["title"] == "Scheduled"
    assert timezone.now() >= due
    assert [stream.next("unread")["count"] for _ in range(3)] == [0, 1, 0]


def test_a_snoozed_message_is_announced_again(ada, inbox, make_message, connect):
    stream = connect()
    row = make_message(ada)
    first = stream.next("message")
    until = timezone.now() + timedelta(seconds=1)
    inbox.post(f"/messages/{row.pk}/snooze", {"until": until.isoformat()}, expect=200)
    assert stream.next("changed")["change"] == "snoozed"
    assert stream.next("message") == first


def test_a_reconnect_loses_nothing_however_long_the_backlog(
    ada, make_message, connect, let_time_pass, monkeypatch
):
    monkeypatch.setattr(catch_up, "MESSAGES_PER_ROUND", 2)
    stream = connect()
    stream.next("unread")
    stream.close()
    titles = [f"Missed {number}" for number in range(7)]
    for title in titles:
        make_message(ada, title)
        let_time_pass(seconds=12)
    long_ago = str(int(stream.last_id) - 100_000_000)
    resumed = connect(headers={"Last-Event-ID": long_ago})
    make_message(ada, "Live")
    assert [resumed.next("message")["title"] for _ in range(8)] == [*titles, "Live"]


@pytest.mark.parametrize("reconnects", [False, True])
def test_a_message_that_commits_after_a_newer_one_is_not_lost(
    reconnects, ada, make_message, connect
):
    def send_quickly():
        make_message(ada, "Quick")
        connection.close()

    stream = connect()
    with transaction.atomic():
        make_message(ada, "Slow")
        quick = threading.Thread(target=send_quickly)
        quick.start()
        quick.join()
        assert stream.next("message")["title"] == "Quick"
        if reconnects:
            stream.close()
    if reconnects:
        stream = connect(headers={"Last-Event-ID": stream.last_id})
    assert stream.next("message")["title"] == "Slow"


def test_an_announcement_for_one_stream_goes_ahead_of_a_sweep(app, monkeypatch):
    batches = []

    def record(positions):
        batches.append([position.external_id for position in positions])
        return catch_up.catch_up(positions)

    monkeypatch.setattr(hubs, "catch_up", record)
    monkeypatch.setattr(hubs, "BATCH_SIZE", 3)
    monkeypatch.setattr(hubs, "URGENT_PER_BATCH", 2)

    async def sweep_and_announce():
        hub = hubs.Hub()
        streams = [hubs.Stream(catch_up.Position(app.pk, str(n), None)) for n in range(9)]
        for stream in streams:
            hub.join(stream)
        for stream in streams:
            await stream.take()
        batches.clear()
        hub.mark_behind(streams)
        hub.mark_behind(streams[-1:])
        while len(batches) < 3:
            await asyncio.sleep(0.01)
        await in_thread(READING, lambda: None)  # Waits for the last query.

    with ThreadPoolExecutor(1) as pool:  # This thread may have Playwright's event loop.
        pool.submit(asyncio.run, asyncio.wait_for(sweep_and_announce(), 30)).result()

    assert batches == [["8", "0", "1"], ["2", "3", "4"], ["5", "6", "7"]]


def test_a_stream_outlives_redis(app, ada, make_message, connect, redis_server, monkeypatch):
    monkeypatch.setattr(hubs, "SWEEP_SECONDS_WITHOUT_REDIS", 0.2)
    stream = connect()
    redis_server.stop()
    try:
        make_message(ada, "While it was down")
        assert stream.next("message")["title"] == "While it was down"
    finally:
        redis_server.start()
    assert stream.next("changed") == {"change": "reload", "ids": []}
    make_message(ada, "After")
    assert stream.next("message")["title"] == "After"
    assert who_is_online(app.pk, ["ada"]) == {"ada"}


def test_the_sweep_keeps_a_stream_alive_and_makes_up_for_a_lost_announcement(
    ada, make_message, connect, monkeypatch
):
    monkeypatch.setattr(hubs, "SWEEP_SECONDS_WITHOUT_REDIS", 0.1)
    monkeypatch.setattr(hubs, "SWEEP_SECONDS", 0.2)
    monkeypatch.setattr(announcements, "CHANNEL", "nowhere")
    stream = connect()
    stream.next("unread")
    assert stream.body().startswith(": ping\n\n")
    make_message(ada, "Unannounced")
    assert stream.next("message")["title"] == "Unannounced"


def test_open_streams_hold_no_thread_or_database_connection(connect):
    connect("first")
    threads = threading.active_count()
    for number in range(30):
        assert connect(str(number)).status == 200
    pool = connection.pool.get_stats()
    assert threading.active_count() <= threads
    assert pool["pool_size"] - pool["pool_available"] <= 2


@pytest.mark.parametrize("size", [1, 20])
def test_catching_up_costs_the_same_for_any_number_of_streams(
    size, app, make_recipient, make_message, django_assert_num_queries
):
    people = [make_recipient(str(number)) for number in range(size)]
    positions = [catch_up.Position(app.pk, p.external_id, timezone.now()) for p in people]
    for person in people:
        make_message(person)
    with django_assert_num_queries(5):
        results = catch_up.catch_up(positions)
    assert [result.events.count(b"event: message") for result in results] == [1] * size


def test_a_stream_ends_when_its_token_expires(connect):
    stream = connect(ttl=2)
    assert stream.status == 200
    stream.done.result(PATIENCE_SECONDS)
    assert list(stream.sent.queue)[-1]["more_body"] is False


def test_a_client_that_stops_reading_is_dropped(app):
    stream = hubs.Stream(catch_up.Position(app.pk, "ada", None))
    stream.push(bytes(hubs.MAX_UNSENT_BYTES + 1))
    assert not stream.is_closed
    stream.push(b"more")
    assert stream.is_closed


def test_a_key_works_in_a_header_with_its_scope_and_never_in_the_url(app, api_for, connect):
    def status(scope):
        key = api_for(app, [scope]).credential
        return connect(query="", headers={"Authorization": f"Bearer {key}", "X-Recipient": "ada"})

    assert (status("read").status, status("send").status) == (200, 403)
    assert connect(query=f"token={api_for(app).credential}").status == 401


@pytest.mark.parametrize(
    ("request_", "status", "code"),
    [
        ({"query": ""}, 401, "UNAUTHENTICATED"),
        ({"query": "token=%00%ff"}, 401, "UNAUTHENTICATED"),
        ({"ttl": -5}, 401, "UNAUTHENTICATED"),
        ({"query": "tokn=x"}, 400, "VALIDATION_ERROR"),
        ({"method": "POST"}, 405, "METHOD_NOT_ALLOWED"),
        ({"headers": {"Last-Event-ID": "9" * 30}}, 400, "VALIDATION_ERROR"),
    ],
)
def test_a_refusal_is_the_contracts_error_and_a_browser_may_read_it(
    request_, status, code, connect
):
    refused = connect(**request_)
    error = json.loads(refused.body())
    assert (refused.status, error["code"]) == (status, code)
    assert refused.headers["x-request-id"] == error["request_id"]
    assert refused.headers["access-control-allow-origin"] == "*"


def test_the_openapi_schema_describes_the_stream(client):
    paths = client.get("/api/schema", {"format": "json"}).json()["paths"]
    answer = paths["/api/v1/messages/stream"]["get"]["responses"]["200"]
    assert list(answer["content"]) == ["text/event-stream"]


def test_a_preflight_needs_no_credential(connect):
    preflight = connect(method="OPTIONS", query="")
    assert preflight.status == 204
    assert "authorization" in preflight.headers["access-control-allow-headers"]


def test_streams_are_capped_per_recipient_and_per_process(connect, monkeypatch):
    monkeypatch.setattr(hubs, "MAX_STREAMS_PER_RECIPIENT", 1)
    monkeypatch.setattr(hubs, "MAX_STREAMS", 2)
    first = connect("ada")
    assert [connect(who).status for who in ("ada", "bob", "eve")] == [429, 200, 503]
    first.close()
    assert connect("ada").status == 200


def test_a_tenant_s_stream_hears_nothing_of_another_tenant(app, ada, inbox, make_message, connect):
    make_message(ada, tenant="globex")
    stream, whole = connect(tenant="acme"), connect()
    assert stream.next("unread") == {"count": 0, "unseen": 0, "sections": {}}
    assert whole.next("unread")["tenants"] == {"globex": 1}

    theirs, ours = make_message(ada, tenant="globex"), make_message(ada, "Ours", tenant="acme")
    assert stream.next("message")["title"] == "Ours"
    assert stream.next("unread") == {
        "count": 1,
        "unseen": 1,
        "sections": {"system": 1},
        "tenants": {"acme": 1},
    }
    announcements.edited(app.pk, [theirs.notification_id])
    announcements.edited(app.pk, [theirs.notification_id, ours.notification_id])
    assert stream.next("changed") == {"change": "edited", "ids": [str(ours.pk)]}
    inbox.post(f"/messages/{theirs.pk}/archive", expect=200)
    inbox.post("/messages/read-all", expect=200)
    assert stream.next("changed") == {"change": "read", "ids": [str(ours.pk)]}


def test_a_resumed_stream_catches_up_within_its_tenant(ada, make_message, connect, monkeypatch):
    monkeypatch.setattr(catch_up, "MESSAGES_PER_ROUND", 2)
    first = connect()
    first.next("unread")
    first.close()
    for tenant in ("globex", "globex", "acme", "globex", "", "acme"):
        make_message(ada, tenant=tenant)
    stream = connect(headers={"Last-Event-ID": first.last_id, "X-Tenant": "acme"})
    assert [stream.next("message")["tenant"] for _ in range(3)] == ["acme", None, "acme"]
    assert connect(tenant="acme", headers={"X-Tenant": "globex"}).status == 403


def test_a_muted_message_arrives_unannounced(api, ada, inbox, connect):
    api.put("/recipients/ada", {"preferences": {"types": {"like": {"muted": True}}}}, expect=200)
    stream = connect()
    assert stream.next("unread")["count"] == 0
    for kind in ("like", "reply"):
        send = {"to": "ada", "type": kind, "channels": ["in_app"], "content": {"title": kind}}
        api.post("/notifications", send, expect=202)
    assert stream.next("muted")["title"] == "like"
    assert stream.next("message")["title"] == "reply"
    assert stream.next("unread")["count"] == 1


def test_seeing_restoring_and_waking_reach_another_device(ada, inbox, make_message, connect):
    row = make_message(ada)
    stream, path = connect(), f"/messages/{row.pk}"
    assert stream.next("unread")["unseen"] == 1

    def hears(change, count, unseen):
        assert stream.next("changed") == {"change": change, "ids": [str(row.pk)]}
        counts = stream.next("unread")
        assert (counts["count"], counts["unseen"]) == (count, unseen)

    inbox.post("/messages/seen-all", expect=200)
    hears("seen", 1, 0)
    inbox.delete(f"{path}?undoable=true", expect=204)
    hears("deleted", 0, 0)
    inbox.post(f"{path}/restore", expect=200)
    hears("restored", 1, 0)
    inbox.post(f"{path}/snooze", {"until": "2999-01-01T00:00:00Z"}, expect=200)
    hears("snoozed", 0, 0)
    inbox.post(f"{path}/unsnooze", expect=200)
    assert stream.next("changed")["change"] == "unsnoozed"
    assert stream.next("message")["snoozed_until"] is None
    assert stream.next("unread")["unseen"] == 1
