"""The same calls give the same results from both clients, and from their fakes."""

from datetime import UTC, datetime
from decimal import Decimal
from uuid import uuid4

import jwt
import pytest

from notify_client import AsyncNotify, Notify, errors
from notify_client.testing import FakeAsyncNotify, FakeNotify

HELLO = {"title": "Hello", "body": "你好"}


@pytest.fixture(params=[Notify, AsyncNotify, FakeNotify, FakeAsyncNotify])
def notify(request, open_client, client_app):
    is_real = request.param in (Notify, AsyncNotify)
    return open_client(request.param, *[client_app.url, client_app.api_key] * is_real)


@pytest.fixture
def ada(notify):
    return notify.put_recipient(f"org/{uuid4()} 100%?é", name="Ada")["id"]


def test_a_send_reaches_the_inbox_and_is_read(notify, ada):
    sent = notify.send(to=[ada, "nobody"], content=HELLO, channels=["in_app"], type="hello")

    assert (sent["status"], sent["content"], sent["counts"]["inbox"]) == ("sent", HELLO, 1)
    assert sent["skipped"] == [{"recipient": "nobody", "reason": "unknown"}]
    (message,) = notify.list_messages(ada, unread=True)
    assert (message["notification_id"], message["body"]) == (sent["id"], "你好")
    assert notify.mark_read(ada, message["id"])["read"] is True
    assert list(notify.list_messages(ada, unread=True)) == []
    assert notify.get_notification(sent["id"])["counts"]["read"] == 1


def test_python_values_go_as_json(notify, ada):
    order = uuid4()
    metadata = {"at": datetime(2030, 1, 2, tzinfo=UTC), "sum": Decimal("1.10"), "tags": ("a",)}

    sent = notify.send(to=ada, content=HELLO, group=order, metadata=metadata)

    assert sent["group"] == str(order)
    assert sent["metadata"] == {"at": "2030-01-02T00:00:00+00:00", "sum": "1.10", "tags": ["a"]}


def test_a_list_is_read_through_all_its_pages(notify, ada):
    group = str(uuid4())
    items = [{"to": ada, "content": {"title": str(number)}} for number in range(5)]

    batch = notify.send_batch([*items, {"to": ada}], group=group)

    assert [(item["index"], item["code"]) for item in batch["failed"]] == [(5, "VALIDATION_ERROR")]
    listed = notify.list_notifications(group=group, page_size=2)
    assert [each["id"] for each in listed] == batch["ids"][4::-1]
    assert len(list(notify.paginate("/notifications", group=group, page_size=4))) == 5


def test_a_key_of_the_callers_own_sends_once(notify, ada):
    key = f"注文 {uuid4()}"
    first = notify.send(to=ada, content=HELLO, idempotency_key=key)

    assert notify.send(to=ada, content=HELLO, idempotency_key=key)["id"] == first["id"]
    assert len(list(notify.list_messages(ada))) == 1
    with pytest.raises(errors.RequestConflict):
        notify.send(to=ada, content={"title": "Other"}, idempotency_key=key)


def test_a_recall_empties_the_inbox_once(notify, ada):
    sent = notify.send(to=ada, content=HELLO, channels=["in_app"])

    assert notify.recall(sent["id"], "Wrong") == {"recalled": 1, "cancelled": 0, "already_sent": 0}
    assert list(notify.list_messages(ada)) == []
    with pytest.raises(errors.BusinessError):
        notify.recall(sent["id"])


def test_a_recipient_is_merged_found_and_erased(notify, ada):
    email = f"{uuid4()}@example.com"
    notify.put_recipient(ada, email=email, attributes={"plan": "pro", "seats": 2})
    notify.put_recipient(ada, name=None, attributes={"seats": None})

    (found,) = notify.list_recipients(email=email)
    assert found == notify.get_recipient(ada)
    assert (found["name"], found["attributes"]) == (None, {"plan": "pro"})
    assert notify.erase_recipient(ada) is None
    with pytest.raises(errors.NotFound):
        notify.get_recipient(ada)


@pytest.mark.parametrize("id", ["..", "batch", 17])
def test_any_id_names_its_own_recipient(notify, id):
    assert notify.put_recipient(id)["id"] == str(id)


def test_a_broadcast_starts_once(notify, ada):
    fields = {"audience": {"scope": "single_user", "user_id": ada}, "content": HELLO}

    job = notify.broadcast(**fields, idempotency_key=(key := str(uuid4())))

    assert notify.broadcast(**fields, idempotency_key=key)["id"] == job["id"]


def test_bad_input_names_its_field(notify, ada):
    with pytest.raises(errors.Invalid) as raised:
        notify.send(to=ada, content={"titel": "Hello"})

    assert raised.value.details == {"content.titel": ["Unknown field."]}
    assert (raised.value.status, raised.value.code) == (400, "VALIDATION_ERROR")


def test_a_tenant_is_merged_and_erased_with_its_messages(notify, ada):
    acme = f"acme/{uuid4()} é"
    notify.send(to=ada, content=HELLO, tenant=acme)
    assert notify.get_tenant(acme)["name"] is None
    notify.put_tenant(acme, name="Acme", brand={"name": "A", "color": "#0b7a5c"})

    tenant = notify.put_tenant(acme, brand={"name": None}, attributes={"plan": "team"})

    assert (tenant["name"], tenant["attributes"]) == ("Acme", {"plan": "team"})
    assert (tenant["brand"]["name"], tenant["brand"]["color"]) == (None, "#0b7a5c")
    assert tenant in notify.list_tenants()
    notify.erase_tenant(acme)
    assert list(notify.list_messages(ada)) == []
    with pytest.raises(errors.NotFound):
        notify.get_tenant(acme)


def test_an_inbox_call_keeps_to_its_tenant(notify, ada):
    ours, theirs = "é/100%", "globex"
    for tenant in (None, ours, theirs):
        notify.send(to=ada, content=HELLO, tenant=tenant)
    newest, *_ = notify.list_messages(ada)

    assert [each["tenant"] for each in notify.list_messages(ada, tenant=ours)] == [ours, None]
    assert notify.count_unread(ada) == {"count": 3, "unseen": 3, "tenants": {ours: 1, theirs: 1}}
    with pytest.raises(errors.MessageNotFound):
        notify.mark_read(ada, newest["id"], tenant=ours)
    notify.mark_read(ada, newest["id"], tenant=theirs)
    assert notify.count_unread(ada, tenant=theirs) == {"count": 1, "unseen": 1}
    token = notify.create_token(ada, tenant=ours)["token"]
    assert jwt.decode(token, options={"verify_signature": False})["tenant"] == ours
    with pytest.raises(errors.Invalid):
        notify.send(to=ada, content=HELLO, tenant="")


def test_a_topic_reaches_each_of_its_watchers_once(notify, ada):
    bo, cy, di = (notify.put_recipient(uuid4())["id"] for _ in range(3))
    topic = f"doc:{uuid4().hex}"
    added = notify.add_watchers(topic, [ada, bo, cy, di, "nobody"])
    notify.remove_watchers(topic, [di])

    sent = notify.send(to=[ada, {"topic": topic, "exclude": [cy]}, {"topic": "x"}], content=HELLO)

    assert (added["added"], added["unknown"]) == (4, ["nobody"])
    assert {each["id"] for each in notify.list_watchers(topic)} == {ada, bo, cy}
    assert [notify.count_unread(id)["count"] for id in (ada, bo, cy, di)] == [1, 1, 0, 0]
    assert sent["skipped"] == [{"recipient": "x", "reason": "no_watchers"}]


def test_a_payload_needs_no_content_for_webhooks_alone(notify, ada):
    sent = notify.send(to=ada, channels=["webhook"], payload={"order": 17})

    assert (sent["payload"], sent["counts"]["inbox"]) == ({"order": 17}, 0)
    with pytest.raises(errors.Invalid):
        notify.send(to=ada, payload={"order": 17})
