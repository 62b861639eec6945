"""An app that sends webhooks through the public API."""

import time
from typing import Any

from bench.webhooks.receiver import Receiver
from tests.stack import Api, Stack

SECRET = "whsec_" + "YmVuY2htYXJrLXNlY3JldC0wMTIzNDU2"
BATCH = 1000


def content(number: int) -> dict[str, str]:
    return {"title": f"Order {number} is on its way", "body": "It arrives on Friday."}


def send(number: int, **fields: Any) -> dict[str, Any]:
    """Each message is a notification of its own, with its own text."""
    to = {"id": f"u{number % BATCH}"}
    return {"to": to, "content": content(number), "channels": ["webhook"], "inbox": False} | fields


def new_sender(stack: Stack, code: str, url: str) -> Api:
    api = stack.new_app(code)
    add_account(api, "hook", url)
    return api


def add_account(api: Api, code: str, url: str) -> None:
    account = {"code": code, "channel": "webhook", "provider": "webhook"}
    api.call("POST", "/accounts", account | {"config": {"url": url, "secret": SECRET}})


def send_many(api: Api, count: int, **fields: Any) -> None:
    for start in range(0, count, BATCH):
        items = [send(number, **fields) for number in range(start, min(start + BATCH, count))]
        assert not api.call("POST", "/notifications/batch", {"items": items})["failed"]


def call_to_receiver_ms(api: Api, receiver: Receiver, **fields: Any) -> float:
    started_at = time.monotonic()
    sent = api.call("POST", "/notifications", send(0, **fields))
    return (receiver.wait_for_notification(sent["id"]) - started_at) * 1000
