"""How fast the API reads and accepts. No worker runs, since the baseline delivers nothing."""

import sys
from collections.abc import Iterator

from bench.api import reads
from bench.api.load import MANY_CONNECTIONS, add_people, batch_rate, single_rate
from bench.harness.figures import Baseline, Figure, medians
from bench.harness.setting import Bench
from bench.webhooks.senders import new_sender
from config.launcher.ports import LOOPBACK, free_port, is_listening
from config.launcher.processes import Process
from tests.stack import Api, Stack

SINGLE_CALLS = 2000
BATCH_MESSAGES = 20_000
WARM_UP_CALLS = 200


def run(bench: Bench) -> Iterator[Figure]:
    with bench.servers() as stack:
        stack.start_web()
        server, bare = _start_bare_view(stack)
        try:
            yield from reads.measure(bench, stack, bare)
            yield from _measure_sends(bench, stack, bare)
        finally:
            server.stop()


def _measure_sends(bench: Bench, stack: Stack, bare: Api) -> Iterator[Figure]:
    api = new_sender(stack, "api", f"{stack.url}/never-called")
    add_people(api)
    for target in (api, bare):
        single_rate(target, WARM_UP_CALLS, MANY_CONNECTIONS)
    calls, messages = bench.scaled(SINGLE_CALLS), bench.scaled(BATCH_MESSAGES)
    bare_rate, single, few_callers, batch = medians(
        lambda: single_rate(bare, calls, MANY_CONNECTIONS),
        lambda: single_rate(api, calls, MANY_CONNECTIONS),
        lambda: single_rate(api, calls),
        lambda: batch_rate(api, messages),
    )
    baseline = Baseline("a bare DRF view that inserts one row", bare_rate)
    yield Figure("POST /notifications, inbox and one channel", single, "/s", baseline, at_least=1)
    baseline = Baseline("single calls on eight connections", few_callers)
    yield Figure("Messages through /notifications/batch", batch, "/s", baseline, at_least=20)


def _start_bare_view(stack: Stack) -> tuple[Process, Api]:
    stack.sql("CREATE TABLE bare_row (id bigserial PRIMARY KEY, payload jsonb NOT NULL)")
    port = free_port()
    options = ["--interface=asginl", "--http=1", "--no-ws", f"--port={port}"]
    server = Process(
        "bare-view",
        [sys.executable, "-m", "granian", *options, "bench.api.bare_view:application"],
        stack.home.path,
        {**stack.environment, "BARE_DATABASE_URL": stack.setting("NOTIFY_DATABASE_URL")},
    )
    server.start()
    server.wait_until(lambda: is_listening(LOOPBACK, port))
    return server, Api(f"http://{LOOPBACK}:{port}", "none")
