import inspect
import json
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import httpx
import pytest
import requests

import notify_client
from core import errors as server_errors
from notify_client import Notify, Retries, errors, recipient_token, types
from notify_client.testing import FakeNotify
from tests.fixtures.receivers import Answer
from tests.stack import wait_for

HELLO = {"title": "Hello"}
QUICK = Retries(count=2, first_pause=0.001)


def failure(status, code, **headers):
    body = {"code": code, "message": "No.", "details": {}, "request_id": "r1"}
    return Answer(status, body, headers)


@pytest.fixture
def scripted(open_client, client_class, receiver):
    return open_client(client_class, receiver.url, "nk_key", retries=QUICK)


def test_a_send_whose_answer_is_lost_goes_out_once(open_client, client_class, client_app, receiver):
    statuses = []

    def pass_on(request):
        headers = {name: request.headers[name] for name in ("authorization", "idempotency-key")}
        answer = requests.post(client_app.url + request.path, request.body, headers=headers)
        statuses.append(answer.status_code)
        return Answer(200, answer.json()) if len(statuses) == 3 else Answer(502, "Bad Gateway")

    receiver.respond = pass_on
    through_proxy = open_client(client_class, receiver.url, client_app.api_key, retries=QUICK)

    sent = through_proxy.send(to={"id": (ada := str(uuid4()))}, content=HELLO)

    assert statuses == [202, 200, 200]
    inbox = open_client(Notify, client_app.url, client_app.api_key).list_messages(ada)
    assert [message["notification_id"] for message in inbox] == [sent["id"]]


def test_each_send_has_a_key_of_its_own_which_its_error_keeps(scripted, receiver):
    receiver.script(*[failure(503, "UNAVAILABLE")] * 3, Answer(202, {"id": "1"}))

    with pytest.raises(errors.Unavailable) as raised:
        scripted.send(to="ada", content=HELLO)
    scripted.request("post", "/notifications", {"to": "ada", "content": HELLO})

    *tries, later = (request.headers["idempotency-key"] for request in receiver.received)
    assert tries == [raised.value.idempotency_key] * 3
    assert later not in tries
    assert raised.value.request_id == "r1"


def test_a_call_that_could_act_twice_is_repeated_only_when_it_had_no_effect(scripted, receiver):
    limited = failure(429, "RATE_LIMIT_EXCEEDED", **{"Retry-After": "0"})
    receiver.script(limited, failure(500, "INTERNAL_ERROR"))

    with pytest.raises(errors.InternalError):
        scripted.request("POST", "/keys", {})

    assert len(receiver.received) == 2


def test_a_server_that_is_down_or_is_not_notify_is_named(scripted, receiver):
    receiver.script(Answer(404, "<h1>nginx</h1>"), Answer(200, "<h1>Welcome</h1>"))

    for text in ("answered 404: '<h1>nginx", "answered 200: '<h1>Welcome"):
        with pytest.raises(errors.UnexpectedResponse, match=text):
            scripted.get_recipient("ada")
    receiver.stop()
    with pytest.raises(errors.ConnectionFailed, match=receiver.url):
        scripted.get_recipient("ada")


@pytest.mark.parametrize(
    ("tries", "failed", "is_repeatable", "bounds"),
    [
        (1, httpx.Response(503), True, (0.25, 0.5)),
        (4, httpx.ReadTimeout(""), True, (2, 4)),
        (1, httpx.ConnectError(""), False, (0.25, 0.5)),
        (1, httpx.Response(429, headers={"Retry-After": "7"}), False, (7, 7)),
        (1, httpx.Response(429, headers={"Retry-After": "31"}), True, None),
        (5, httpx.Response(503), True, None),
        (1, httpx.ReadTimeout(""), False, None),
        (1, httpx.Response(409), True, None),
    ],
)
def test_the_pause_before_a_retry(tries, failed, is_repeatable, bounds):
    pause = Retries().pause_after(tries, failed, is_repeatable)

    assert bounds[0] <= pause <= bounds[1] if bounds else pause is None


def test_every_error_of_the_server_has_its_class():
    for _, kind in inspect.getmembers(server_errors, inspect.isclass):
        if issubclass(kind, server_errors.NotifyError):
            body = failure(kind.status, kind.code).body
            ours = type(errors.error_from(httpx.Response(kind.status, json=body)))
            assert (ours.code, ours.status) == (kind.code, kind.status)


def test_the_types_agree_with_the_schema(openapi):
    def fields(name):
        return openapi["components"]["schemas"][name]["properties"].keys()

    for ours, name in [
        (types.Send, "SendRequest"),
        (types.Content, "Content"),
        (types.Person, "PersonTarget"),
        (types.Destination, "DestinationTarget"),
        (types.Watchers, "TopicTarget"),
        (types.UnreadCount, "UnreadCount"),
        (types.Token, "TokenOut"),
        (types.Attachment, "AttachmentIn"),
        (types.Batch, "BatchOut"),
        (types.Recalled, "Recalled"),
    ]:
        assert ours.__annotations__.keys() == fields(name)
    assert types.BroadcastFields.__annotations__.keys() == fields("BroadcastRequest") - {"dry_run"}
    for ours, name in [
        (types.Notification, "NotificationOut"),
        (types.Recipient, "RecipientOut"),
        (types.Broadcast, "BroadcastOut"),
        (types.Message, "InboxMessageOut"),
        (types.Tenant, "TenantOut"),
        (types.TenantFields, "TenantChange"),
        (types.Watcher, "SubscriberOut"),
        (types.Topic, "TopicOut"),
        (types.TopicFields, "TopicChange"),
        (types.Preferences, "PreferencesOut"),
        (types.PreferenceFields, "PreferencesChange"),
        (types.Run, "RunDetail"),
        (types.RunsCancelled, "RunsCancelled"),
        (types.WatchersAdded, "SubscribersChanged"),
    ]:
        assert ours.__annotations__.keys() <= fields(name)


def test_a_signed_token_opens_one_inbox_until_it_expires(open_client, client_app):
    def inbox(**options):
        token = recipient_token(client_app.app, ada, client_app.token_secret, **options)
        return list(open_client(Notify, client_app.url, token).paginate("/messages"))

    ada = f"é/{uuid4()}"
    open_client(Notify, client_app.url, client_app.api_key).send(to={"id": ada}, content=HELLO)

    assert [message["title"] for message in inbox()] == ["Hello"]
    with pytest.raises(errors.Unauthenticated, match="expired"):
        inbox(ttl_seconds=-5)


def test_a_token_keeps_to_its_tenant_whoever_signs_it(open_client, client_class, client_app):
    notify, ada = open_client(client_class, client_app.url, client_app.api_key), uuid4()
    for tenant in (7, 8):
        notify.send(to={"id": ada}, content=HELLO, tenant=tenant)

    for token in (
        notify.create_token(ada, tenant=7)["token"],
        recipient_token(client_app.app, ada, client_app.token_secret, tenant=7),
    ):
        inbox = open_client(Notify, client_app.url, token).paginate("/messages")
        assert [message["tenant"] for message in inbox] == ["7"]
    assert notify.request("GET", "/preferences", recipient=ada, tenant=8)["tenant"] == "8"


def test_a_sent_webhook_is_replayed(open_client, client_class, client_app, receiver):
    notify, code = open_client(client_class, client_app.url, client_app.api_key), uuid4().hex
    account = {"code": code, "channel": "webhook", "provider": "webhook"}
    notify.request("POST", "/accounts", account | {"config": {"url": receiver.url}})
    sent = notify.send(to={"account": code}, channels=["webhook"], payload={"order": 17})
    wait_for(lambda: notify.get_notification(sent["id"])["status"] == "sent")

    notify.replay_entry(sent["entries"][0]["id"])

    first, again = receiver.wait_for(2, timeout=60)
    assert again.headers["webhook-id"] == first.headers["webhook-id"]
    assert again.json["data"]["payload"] == {"order": 17}
    wait_for(lambda: notify.get_notification(sent["id"])["status"] == "sent")
    notify.request("DELETE", f"/accounts/{code}")


def test_the_fake_shows_whom_a_topic_reached():
    notify = FakeNotify()
    notify.add_watchers("doc:7", [notify.put_recipient(id)["id"] for id in ("ada", "bo")])

    notify.send(to={"topic": "doc:7", "exclude": ["bo"]}, workflow="comment")

    assert notify.sent_to("ada") == notify.sent_to("doc:7") == notify.sent != []
    assert notify.sent_to("bo") == []


def test_an_event_is_published_once(open_client, client_class, client_app):
    notify = open_client(client_class, client_app.url, client_app.api_key)
    id, type = uuid4(), f"order.paid.{uuid4().hex}"

    for _ in range(2):
        notify.publish_event(type, {"order": 17}, id=id, source="shop")

    (event,) = notify.paginate("/events", type=type)
    assert (event["id"], event["source"], event["data"]) == (str(id), "shop", {"order": 17})


def test_a_download_is_text(open_client, client_app):
    notify = open_client(Notify, f"{client_app.url}/api/v1/", client_app.api_key)

    assert notify.request("GET", "/outbox/dead/export", query={"format": "csv"}).startswith("id,")


def test_it_needs_no_django_and_reads_the_environment(client_app):
    program = (
        "import json, sys, notify_client, notify_client.testing;"
        "code = notify_client.Notify().request('GET', '/app')['code'];"
        "print(json.dumps([code, 'django' in sys.modules]))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=Path(notify_client.__file__).parents[1],
        env={"NOTIFY_URL": client_app.url, "NOTIFY_API_KEY": client_app.api_key},
    )

    assert json.loads(output) == [client_app.app, False]


def test_a_missing_key_or_scheme_is_named():
    with pytest.raises(ValueError, match="NOTIFY_API_KEY"):
        Notify()
    with pytest.raises(ValueError, match="http://"):
        Notify("localhost:8000", "nk_key")


def test_the_fake_shows_what_was_sent_and_fails_on_request():
    notify = FakeNotify()
    notify.fail_next(errors.Unavailable("Down."))

    with pytest.raises(errors.Unavailable):
        notify.send(to="lost", content=HELLO)
    notify.send(to={"id": 7, "email": "ada@example.com"}, template="welcome", data={"plan": "pro"})
    notify.send(to="bob", content=HELLO)
    for _ in range(2):
        notify.publish_event("order.paid", {"order": 17}, id=17)

    assert [send["to"] for send in notify.sent] == [
        [{"id": 7, "email": "ada@example.com"}],
        ["bob"],
    ]
    assert notify.sent_to(7) == notify.sent_to("ada@example.com") == notify.sent[:1]
    assert notify.events == [{"id": "17", "type": "order.paid", "data": {"order": 17}}]
    with pytest.raises(NotImplementedError, match="GET /accounts"):
        notify.request("GET", "/accounts")
