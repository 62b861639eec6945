"""How fast the consumer takes events, beside single calls that send the same template.

Each makes an inbox copy and one webhook entry. No worker runs, so both only accept.
"""

import asyncio
import time
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

import orjson

from bench.api.load import CONNECTIONS, add_people, post_all
from bench.harness.figures import ROUNDS, Baseline, Figure, medians
from bench.harness.setting import Bench
from bench.webhooks.senders import BATCH, new_sender
from tests.kafka import MockKafka
from tests.stack import Api, Stack, wait_for

EVENTS = 15_000
SINGLE_CALLS = 2000
WARM_UP = 200
TOPIC = "order.shipped"
MANIFEST = f"""
templates:
  - code: shipped
    channels: [webhook]
    locales:
      en: {{title: "Order {{{{ order }}}} is on its way", body: It arrives on Friday.}}
rules:
  - {{code: shipped, event_type: {TOPIC}, to: data.user, template: shipped}}
sources:
  - {{code: bus, kafka_topics: [{TOPIC}], start: earliest}}
"""

_numbers = count()


def run(bench: Bench) -> Iterator[Figure]:
    with MockKafka() as kafka, bench.servers(**kafka.settings) as stack:
        stack.start_web()
        api = new_sender(stack, "events", f"{stack.url}/never-called")
        add_people(api)
        stack.command("apply", "-", "--app", "events", input=MANIFEST)
        kafka.create(TOPIC)
        stack.start_role("consume", "consume")
        _call_rate(api, WARM_UP), _event_rate(stack, kafka, WARM_UP)
        calls, events = bench.scaled(SINGLE_CALLS), bench.scaled(EVENTS)
        single, consumed = medians(
            lambda: _call_rate(api, calls), lambda: _event_rate(stack, kafka, events)
        )
        [(copies,)] = stack.sql("SELECT count(*) FROM inbox_message")
        assert copies == 2 * WARM_UP + ROUNDS * (calls + events), copies
    baseline = Baseline("single POST /notifications calls", single)
    yield Figure("Events from Kafka, one notification each", consumed, "/s", baseline, at_least=3)


def _orders(number: int) -> list[dict[str, Any]]:
    return [{"user": f"u{n % BATCH}", "order": n} for n in islice(_numbers, number)]


def _call_rate(api: Api, calls: int) -> float:
    sends = [{"to": data["user"], "template": "shipped", "data": data} for data in _orders(calls)]
    bodies = iter([orjson.dumps(send) for send in sends])
    return calls / asyncio.run(post_all(api, "/notifications", bodies, CONNECTIONS))


def _event_rate(stack: Stack, kafka: MockKafka, events: int) -> float:
    """From before the first is published until the last is committed to the database."""
    messages = [orjson.dumps({"id": data["order"], "data": data}) for data in _orders(events)]
    with stack.connect() as connection:

        def taken() -> int:
            return connection.execute("SELECT count(*) FROM events_event").fetchone()[0]

        wanted, started_at = taken() + events, time.perf_counter()
        kafka.send(TOPIC, *messages)
        wait_for(lambda: taken() >= wanted, timeout=600, interval=0.1)
        return events / (time.perf_counter() - started_at)
