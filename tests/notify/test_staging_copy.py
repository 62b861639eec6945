"""Each way in which Notify calls out, tried live and then under capture."""

import pytest
from django.db.models.functions import Now

from channels.models import CapturedMessage
from notify.monitoring.tasks import alert_operators
from outbox.models import Circuit, Entry

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
WAYS_OUT = []


def way_out(function):
    """It makes ready as production would have, and returns what the copy then does."""
    WAYS_OUT.append(function.__name__)
    return pytest.fixture(function)


@pytest.fixture
def hook(make_account, receiver):
    return make_account("webhook", {"url": receiver.url}, code="hook")


@way_out
def what_waited(hook, send):
    send({"account": "hook"})
    return lambda: None


@way_out
def a_broadcast(hook, ada, start_broadcast, fan_out):
    return lambda: fan_out(start_broadcast(channels=["webhook"]))


@way_out
def a_workflow(hook, ada, send, make_workflow, advance):
    make_workflow({"send": {"template": "note", "channels": ["webhook"]}})
    send(workflow="flow")
    return advance


@way_out
def a_url_that_ends_like_an_allowed_address(hook, send, receiver):
    return lambda: send({"account": "hook", "address": f"{receiver.url}/?by=qa@example.com"})


@way_out
def a_group_robot_given_an_allowed_address(make_account, send, receiver):
    make_account("dingtalk", {"url": receiver.url})
    return lambda: send({"account": "dingtalk", "address": "qa@example.com"})


@way_out
def an_accounts_test(hook, api):
    return lambda: api.post("/accounts/hook/test", expect=200)


@way_out
def a_look_up(make_account, receiver, plant_entry):
    login = {"account_sid": "AC" + "1" * 32, "auth_token": "f" * 32, "from": "+15005550006"}
    twilio = make_account("twilio", login | {"base_url": receiver.url})
    doubtful = {"status": "sent_unconfirmed", "account": twilio, "channel_msg_id": "SM1"}
    plant_entry(channel="sms", address="+14155550100", **doubtful)
    return lambda: None


@way_out
def a_recall(make_account, receiver, api, send, ada, deliver):
    make_account("gateway", {"url": receiver.url, "online_only": False})
    sent = send(channels=["push"])
    deliver()
    assert Entry.objects.get().status == "sent"
    return lambda: api.post(f"/notifications/{sent['id']}/recall", expect=200)


@way_out
def a_forward_url(make_account, receiver, call_hook):
    keys = {"access_key_id": "id", "access_key_secret": "the-secret", "sign_name": "Shop"}
    account = make_account("aliyun", keys | {"base_url": receiver.url}, forward_url=receiver.url)
    return lambda: call_hook(account, [{"content": "Hello"}])


@way_out
def a_subscription(subscribe, send, ada):
    subscribe("notification.sent")
    return lambda: send(channels=["in_app"])


@way_out
def an_operators_alert(hook, mailbox, configure):
    configure(alert_to=["account:hook"], alert_app="shop")
    Circuit.objects.create(account=mailbox, opened_at=Now())
    return alert_operators


@pytest.mark.parametrize("way", WAYS_OUT)
@pytest.mark.parametrize("delivery", ["live", "capture"])
def test_a_call_leaves_only_when_live(request, configure, receiver, deliver, way, delivery):
    act = request.getfixturevalue(way)
    configure(delivery=delivery, deliver_only_to=["*@example.com"])
    earlier = len(receiver.received)

    act()
    deliver()

    assert (len(receiver.received) > earlier) == (delivery == "live")


def test_nothing_is_published_to_kafka(configure, subscribe, send, ada, deliver, kafka):
    subscribe("notification.sent", kafka_topic="sent")
    configure(delivery="capture")

    send(channels=["in_app"])
    deliver()

    assert CapturedMessage.objects.get().type == "notification.sent"
    assert Entry.objects.values_list("status", "channel_msg_id").get() == ("sent", "")
