"""librdkafka's mock cluster: it lives in this process, and speaks Kafka's protocol over TCP."""

import json
import logging
import os
import subprocess
import sys
import uuid

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from config.launcher.roles import child_environment
from tests.stack import wait_for

PARTITIONS = 4  # What the mock gives a topic that it makes on first use.
SILENT = logging.Logger("mock-kafka", logging.CRITICAL)


class MockKafka:
    # The mock waits for about a session's length in each rebalance.
    QUICK = {
        "session.timeout.ms": 3000,
        "heartbeat.interval.ms": 500,
        "topic.metadata.refresh.interval.ms": 1000,
    }

    def __enter__(self):
        self._host = Producer({"test.mock.num.brokers": 1, "logger": SILENT, "linger.ms": 0})
        [broker] = self._host.list_topics(timeout=30).brokers.values()
        self.port = broker.port
        self.brokers = f"{broker.host}:{broker.port}"
        return self

    def __exit__(self, *_):
        del self._host

    @property
    def settings(self):
        return {
            "NOTIFY_KAFKA_BROKERS": self.brokers,
            "NOTIFY_KAFKA_OPTIONS": json.dumps(self.QUICK),
        }

    def create(self, *topics):
        for topic in topics:
            self._host.list_topics(topic, timeout=30)

    def send(self, topic, *values, **options):
        for value in values:
            raw = value if value is None or isinstance(value, bytes) else json.dumps(value)
            self._host.produce(topic, raw, **options)
        assert self._host.flush(60) == 0

    def read(self, topic, count):
        """The topic's messages, once it has at least this many."""
        reader, found = self._client(uuid.uuid4().hex), []
        reader.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in range(PARTITIONS)])

        def has_enough():
            found.extend(each for each in reader.consume(100, 0.1) if not each.error())
            return len(found) >= count

        try:
            wait_for(has_enough, timeout=30)
        finally:
            reader.close()
        return found

    def committed(self, group, topic):
        """How many of the topic's messages the group has committed."""
        reader = self._client(group)
        try:
            wanted = [TopicPartition(topic, n) for n in range(PARTITIONS)]
            return sum(max(each.offset, 0) for each in reader.committed(wanted, 30))
        finally:
            reader.close()

    def _client(self, group):
        options = {"group.id": group, "enable.auto.commit": False, "fetch.wait.max.ms": 50}
        return Consumer({"bootstrap.servers": self.brokers, "logger": SILENT, **options})


class KafkaApart(MockKafka):
    """In a process of its own, which a test may freeze."""

    HOST = (
        "from tests.kafka import MockKafka\n"
        "with MockKafka() as kafka: print(kafka.brokers, flush=True); input()"
    )

    def __enter__(self):
        self.process = subprocess.Popen(
            [sys.executable, "-c", self.HOST],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=child_environment(os.environ),
        )
        self.brokers = self.process.stdout.readline().strip()
        self._host = Producer({"bootstrap.servers": self.brokers, "logger": SILENT})
        return self

    def __exit__(self, *_):
        del self._host
        with self.process:
            self.process.kill()
