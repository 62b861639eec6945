"""One installation with every role, watched as its operator would watch it."""

import json
import os
import subprocess

import grpc
import pytest
import requests

from config.launcher.ports import free_port, is_listening
from config.launcher.roles import notify_command
from tests.fixtures.monitoring import Collector, Scrape
from tests.fixtures.receivers import Answer, Receiver
from tests.fixtures.servers import MIGRATED_DATABASE
from tests.kafka import MockKafka
from tests.notify.rpc.client import Client
from tests.scratch import scratch_home
from tests.stack import Stack, wait_for

TOKEN = "a token for Prometheus"
WORDS = "Your parcel is behind the shed"
ADA = {"id": "ada", "email": "ada@example.com"}
SEND = {"template": "parcel", "channels": ["webhook"]}


class Watched(Stack):
    def scrape(self):
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        return Scrape(requests.get(f"{self.url}/metrics", headers=bearer, timeout=60).text)

    def add_webhook(self, code):
        config = {"url": f"{self.receiver.url}/{code}"}
        account = {"code": code, "channel": "webhook", "provider": "webhook", "config": config}
        self.api.call("POST", "/accounts", account)


@pytest.fixture(scope="module")
def watched(database_template):
    with (
        scratch_home() as home,
        Collector() as collector,
        Receiver() as receiver,
        MockKafka() as kafka,
        Watched(
            home,
            database_template,
            NOTIFY_GRPC_PORT=str(free_port()),
            NOTIFY_OTLP_URL=collector.url,
            NOTIFY_TRACE_SAMPLE_RATE="1",
            OTEL_BSP_SCHEDULE_DELAY="200",
            NOTIFY_METRICS_TOKEN=TOKEN,
            NOTIFY_ALERT_TO="account:ops",
            NOTIFY_LOG_LEVEL="debug",
            **kafka.settings,
        ) as stack,
    ):
        stack.collector, stack.receiver, stack.kafka = collector, receiver, kafka
        kafka.create("parcels")
        stack.up()
        stack.add_webhook("hooks")
        stack.add_webhook("ops")
        stack.api.call("PATCH", "/accounts/hooks", {"rank": 1})
        stack.sql(
            "INSERT INTO events_topicgrant (app_id, pattern) SELECT id, 'parcels' FROM core_app"
        )
        stack.api.call("PUT", "/recipients/ada", {"email": ADA["email"]})
        for path, fields in {
            "/templates": {"status": "active", "locales": {"en": {"title": WORDS}}},
            "/rules": {"event_type": "parcel.left", "to": "data.user", **SEND},
            "/sources": {"kafka_topics": ["parcels"], "start": "earliest"},
        }.items():
            stack.api.call("POST", path, {"code": "parcel", **fields})
        yield stack


def test_a_trace_leads_from_each_entry_point_to_the_provider_and_each_is_counted(watched):
    http, rpc, kafka = ({"traceparent": f"00-{c * 32}-{'1' * 16}-01"} for c in "abc")
    watched.api.call("POST", "/notifications", {"to": ADA, **SEND}, headers=http)
    port = int(watched.setting("NOTIFY_GRPC_PORT"))
    wait_for(lambda: is_listening("127.0.0.1", port))
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        Client(channel, watched.api.key, **rpc).SendNotification(to=[{"id": "ada"}], **SEND)
    for event_id, headers in (("traced", kafka), ("traced", kafka), ("new", {})):
        event = {"id": event_id, "type": "parcel.left", "data": {"user": "ada"}}
        watched.kafka.send("parcels", event, headers=headers, key="ada")

    def entry_points():
        calls = [span for span in watched.collector.spans if span.name == "send webhook"]
        whole = [line for line in map(watched.collector.ancestry, calls) if len(line) == 3]
        return len(whole) == 4 and {line[-1].trace_id: line[-1].name for line in whole}

    found = wait_for(entry_points, interval=0.2)
    assert found.pop("a" * 32) == "POST /api/v1/notifications"
    assert found.pop("b" * 32).endswith("/SendNotification")
    assert found.pop("c" * 32) == found.popitem()[1] == "event"

    def is_counted():
        metric = watched.scrape()
        return [
            metric("notify_sends_total", channel="webhook", type="general"),
            metric("notify_grpc_requests_total", method="SendNotification", code="OK"),
            metric("notify_events_total", status="processed"),
            metric("notify_duplicates_total", kind="event"),
            metric("notify_consumer_lag", topic="parcels"),
            metric("notify_check_up", check="kafka"),
        ] == [4, 1, 2, 1, 0, 1]

    wait_for(is_counted, interval=0.5)


def test_another_web_servers_streams_and_last_requests_are_counted(watched):
    port = free_port()
    other = watched.start_role("other", "web", "--port", str(port))
    wait_for(lambda: is_listening("127.0.0.1", port))
    url = f"http://127.0.0.1:{port}/api/v1/messages"
    token = watched.api.call("POST", "/recipients/ada/token")["token"]
    with requests.get(f"{url}/stream", params={"token": token}, stream=True, timeout=120):
        wait_for(lambda: watched.scrape()("notify_open_streams") == 1, interval=0.5)
        requests.get(f"{url}/tabs", timeout=60)
        other.stop()
    metric = watched.scrape()

    assert metric("notify_open_streams") == 0
    assert metric("notify_http_requests_total", route="/api/v1/messages/stream", status="200") == 1
    assert metric("notify_http_requests_total", route="/api/v1/messages/tabs", status="401") == 1


def test_a_failing_account_shows_everywhere_and_no_log_tells_a_secret(watched):
    watched.add_webhook("broken")
    refusal = Answer(401, f"{ADA['email']}: {WORDS}")
    watched.receiver.respond = lambda request: refusal if request.path == "/broken" else Answer()
    watched.api.call(
        "POST", "/notifications", {"to": ADA, "account": {"webhook": "broken"}, **SEND}
    )

    [alert] = wait_for(lambda: [each for each in watched.receiver.received if each.path == "/ops"])
    assert alert.json["data"]["content"]["title"] == "default/broken is failing"
    assert watched.scrape()("notify_account_state", account="broken", state="failing") == 1
    doctor = watched.command("doctor", check=False)
    assert (doctor.returncode, "default/broken is failing" in doctor.stdout) == (1, True)

    logs = {path.stem: path.read_text() for path in (watched.home.path / "logs").glob("*.log")}
    for private in (WORDS, ADA["email"], watched.api.key, TOKEN):
        assert [name for name, text in logs.items() if private in text] == []
    lines = [json.loads(line) for line in logs["worker-channels"].splitlines()]
    assert any(line.get("account") == "broken" and "entry_id" in line for line in lines)
    assert any("request_id" in json.loads(line) for line in logs["web"].splitlines())


def test_without_a_collector_opentelemetry_is_not_loaded(postgres_server, tmp_path):
    server = os.environ["NOTIFY_DATABASE_URL"].rpartition("/")[0]
    migrated = {"NOTIFY_DATABASE_URL": f"{server}/{MIGRATED_DATABASE}"}
    port, log = free_port(), tmp_path / "imports"
    with log.open("w") as imports:
        web = subprocess.Popen(
            notify_command("web", "--port", str(port)),
            env={**os.environ, **migrated, "PYTHONPROFILEIMPORTTIME": "1"},
            stderr=imports,
        )
    try:
        wait_for(lambda: is_listening("127.0.0.1", port))
        traced = {"traceparent": f"00-{'a' * 32}-{'1' * 16}-01"}
        requests.get(f"http://127.0.0.1:{port}/api/v1/app", headers=traced, timeout=120)
    finally:
        web.terminate()
        web.wait()

    assert "core.tracing" in log.read_text()
    assert "opentelemetry.context" not in log.read_text()
