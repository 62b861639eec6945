"""Beat and the workers of a real `notify up` take runs through their steps."""

from tests.fixtures.receivers import Answer
from tests.stack import wait_for

STEPS = [
    {"name": "hook", "send": {"template": "note", "channels": ["webhook"]}},
    {"delay": {"seconds": 1}},
    {"digest": {"seconds": 1}},
    {"if": "not steps.hook.sent", "send": {"template": "count", "channels": ["in_app"]}},
]


def test_timers_fire_while_deliveries_are_stuck(stack, receiver):
    api = stack.new_app("workflows")
    receiver.script(*[Answer(503)] * 3)
    config = {"url": receiver.url, "secret": "whsec_YSBzZWNyZXQgb2YgdGhlIHJlY2VpdmVy"}
    account = {"code": "hook", "channel": "webhook", "provider": "webhook", "config": config}
    api.call("POST", "/accounts", account)
    for code, title in (("note", "Note"), ("count", "{{ event_count }} unsent")):
        template = {"code": code, "status": "active", "locales": {"en": {"title": title}}}
        api.call("POST", "/templates", template)
    api.call("POST", "/workflows", {"code": "flow", "steps": STEPS})

    api.call(
        "POST", "/notifications/batch", {"items": [{"to": {"id": "a"}, "workflow": "flow"}] * 3}
    )

    wait_for(lambda: api.call("GET", "/workflow-runs?status=completed")["items"], interval=0.2)
    inbox = api.call("GET", "/messages", headers={"X-Recipient": "a"})["items"]
    assert [message["title"] for message in inbox] == ["3 unsent"]
    receiver.wait_for(1, timeout=60)
    api.call("POST", "/outbox/entries/cancel", {"filter": {}, "all": True})
