"""Plays the same calls on a real Notify and on the fake, and compares every answer."""

import math

import httpx
import pytest

from notify_client import Notify, NotifyError
from notify_client.testing import FakeNotify

# They differ from one server to the next, or come from configuration and steps.
UNCOMPARED = {"created_at", "ended_at", "subscribed_at", "notification_id", "history"}
UNCOMPARED |= {"version", "step", "step_number", "wake_at", "merged_into"}
NIGHT = {"start": "22:00", "end": "07:00"}
LATER = {"code": "later", "status": "active", "locales": {"en": {"title": "Late"}}}


def topics(notify):
    yield lambda: notify.create_topic("news", name="News", public=True)
    yield lambda: notify.create_topic("news")
    yield lambda: notify.create_topic("doc", kind="watchers", public=True)
    yield lambda: notify.update_topic("news", name="Letters")
    yield lambda: notify.update_topic("news", colour="red")
    yield lambda: notify.add_subscribers("news", ["ada", "bo", "nobody"])
    yield lambda: notify.add_watchers("news", ["ada"])
    yield lambda: notify.add_watchers("doc", ["ada"])
    yield lambda: notify.send(to={"topic": "news"}, content={"title": "Hello"})
    yield lambda: notify.update_preferences("bo", topics={"news": False})
    yield lambda: notify.update_preferences("bo", topics={"doc": True})
    yield lambda: notify.add_subscribers("news", ["bo"])
    yield lambda: notify.add_subscribers("news", ["bo"], resubscribe=True)
    yield lambda: notify.update_preferences("bo", tenant="acme", topics={"news": False})
    yield lambda: list(notify.list_subscribers("news"))
    yield lambda: list(notify.list_topics(recipient="ada"))
    yield lambda: notify.put_recipient("ada", topics=["news", "offers"])["topics"]
    yield lambda: list(notify.list_topics(kind="list"))
    yield lambda: notify.remove_subscribers("news", ["ada"])
    yield lambda: notify.get_recipient("ada")["topics"]
    yield lambda: notify.delete_topic("news")
    yield lambda: notify.get_topic("news")


def preferences(notify):
    def change(**fields):
        return lambda: notify.update_preferences("ada", **fields)

    yield lambda: notify.get_preferences("nobody")
    yield change(quiet_hours=NIGHT, types={"tips": {"enabled": False, "frequency_limit": 3}})
    yield change(types={"tips": {"enabled": None}, "orders": {"channels": ["email", "sms"]}})
    yield change(channels=[{"type": "orders", "channel": "sms", "enabled": False}])
    yield change(channels=[{"type": "chat", "channel": "email", "enabled": False}])
    yield change(types={"tips": {"enable": True}})
    yield lambda: notify.put_tenant("acme", default_preferences={"types": {"a": {"muted": True}}})[
        "id"
    ]
    yield change(tenant="acme", quiet_hours=None, broadcasts=False, types={"tips": {"muted": True}})
    yield lambda: notify.get_preferences("ada")
    for tenant in ("acme", None):
        notify.send(to="ada", type="tips", tenant=tenant, content={"title": "A tip"})
        yield lambda: notify.count_unread("ada")
    yield change(types=None, quiet_hours=None)


def workflows(notify):
    for tenant in ("acme", None):
        notify.send(
            to=["ada", "nobody"], workflow="slow", tenant=tenant, cancel_key=7, data={"a": 1}
        )
    ids = [run["id"] for run in notify.list_runs()]
    yield lambda: [run | {"id": ""} for run in notify.list_runs(workflow="slow", recipient="ada")]
    yield lambda: notify.retry_run(ids[0])
    yield lambda: notify.cancel_runs(7, tenant="acme")
    yield lambda: [notify.get_run(id) | {"id": ""} for id in ids]
    yield lambda: notify.cancel_runs("7")
    yield lambda: len(list(notify.list_runs(status="cancelled")))
    yield lambda: notify.get_run("999999")


def answers(notify, calls):
    for id in ("ada", "bo"):
        notify.put_recipient(id)
    for call in calls(notify):
        try:
            yield compared(call())
        except NotifyError as error:
            yield error.code, list(error.details) if error.status == 400 else None


def compared(value):
    if isinstance(value, list):
        return [compared(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "available" in value:
        value["available"].pop("types")
    return {name: compared(each) for name, each in value.items() if name not in UNCOMPARED}


@pytest.mark.parametrize("calls", [topics, preferences, workflows])
def test_the_fake_answers_as_notify_does(api, calls):
    def serve(request):
        path = request.url.raw_path.decode().removeprefix("/api/v1")
        headers = {k: v for k, v in request.headers.items() if k.startswith("x-")}
        response = api.call(request.method, path, request.content, headers=headers)
        return httpx.Response(response.status_code, content=response.content)

    api.post("/templates", LATER, expect=201)
    steps = [{"delay": {"seconds": 3600}}, {"send": {"template": "later"}}]
    api.post("/workflows", {"code": "slow", "status": "active", "steps": steps}, expect=201)
    # With no deadline the calls stay on this thread, and so in the test's transaction.
    real = Notify(api_key="unused", deadline=math.inf, transport=httpx.MockTransport(serve))

    pairs = zip(answers(FakeNotify(), calls), answers(real, calls), strict=True)

    assert [(n, *pair) for n, pair in enumerate(pairs) if pair[0] != pair[1]] == []
