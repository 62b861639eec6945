"""Lists and stats over ten million entries, through the API, and what tallies cost a write."""

import statistics
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from bench.harness import Baseline, Bench, Figure
from bench.stats.console import add_people, console_figures
from core.db.sql import Queries, as_json
from core.db.time_limits import long_work
from tests.stack import Api, Stack

ENTRIES = 10_000_000
BATCHES = 40
PERIOD = timedelta(days=90)
TARGET_MS = 300
REPEATS = 5
WRITE_BATCH = 200

queries = Queries(__file__)


def run(bench: Bench) -> Iterator[Figure]:
    with bench.servers() as stack:
        bench.set_up_django(stack)
        api = stack.new_app("figures")
        start = datetime.now(UTC) - PERIOD
        with long_work():
            app_id, total = fill(bench, stack, start)
        stack.start_web()
        counted = api.call("GET", "/outbox/stats")["total"]
        assert counted == total, f"The stats count {counted} of {total} entries."

        scan = median_ms(partial(queries.rows, "count_by_status", app=app_id))
        yield from read_figures(api, start, Baseline("counting the rows", scan))
        yield from console_figures(app_id, total, median_ms)
        yield write_figure(stack, total)


def fill(bench: Bench, stack: Stack, start: datetime) -> tuple[int, int]:
    from channels.models import Account
    from core.models import App
    from outbox.stats.rollup import fold, forget_old_minutes

    app = App.objects.get(code="figures")
    channels = {"email": "email", "sms": "sms", "webhook": "webhook", "spare": "email"}
    accounts = {
        code: Account.objects.create(app=app, code=code, channel=channel, provider="mailbox").pk
        for code, channel in channels.items()
    }
    batch, length = bench.scaled(ENTRIES // BATCHES), PERIOD / (BATCHES // 2)
    bench.say(f"Storing {batch * BATCHES:,} entries")
    for number in range(BATCHES):
        queries.execute(
            "fill",
            app=app.pk,
            accounts=as_json(accounts),
            spare=accounts["spare"],
            first=number * batch + 1,
            last=(number + 1) * batch,
            batch=batch,
            is_broadcast=number % 2 == 0,
            start=start + number // 2 * length,
            length=length,
        )
        while fold() or forget_old_minutes():
            pass
    add_people(bench, app.pk, batch * (BATCHES - 1) + 1, batch * BATCHES)
    stack.sql("VACUUM ANALYZE")
    return app.pk, batch * BATCHES


def read_figures(api: Api, start: datetime, scan: Baseline) -> Iterator[Figure]:
    month = {
        "created_after": (start + timedelta(days=20, hours=5, seconds=7)).isoformat(),
        "created_before": (start + timedelta(days=50, hours=9, seconds=11)).isoformat(),
    }
    cases: dict[str, dict[str, Any]] = {
        "no filter": {},
        "a rare channel": {"channel": "sms"},
        "a rare account": {"account": "spare"},
        "a rare status": {"status": "dead"},
        "a common status": {"status": "sent"},
        "a reason": {"reason": "preference"},
        "a past month": month,
        "all of them": month | {"channel": "email", "account": "email", "status": "delivered"},
    }

    def get(path: str, params: dict[str, Any]) -> float:
        return median_ms(partial(api.call, "GET", path, params=params))

    for name, params in cases.items():
        yield Figure(f"First page, {name}", get("/outbox/entries", params), "ms", at_most=TARGET_MS)
        yield Figure(f"Stats, {name}", get("/outbox/stats", params), "ms", at_most=TARGET_MS)
    yield Figure("Stats beside a scan", get("/outbox/stats", {}), "ms", scan)
    inside = {"created_after": (start + PERIOD / 2 + timedelta(seconds=30)).isoformat()}
    yield Figure("Stats from the middle of a broadcast", get("/outbox/stats", inside), "ms")
    trend = get("/outbox/trend", {"start_time": start.isoformat()})
    yield Figure("Trend, 90 days by the hour", trend, "ms", at_most=TARGET_MS)


def write_figure(stack: Stack, total: int) -> Figure:
    """Batches with and without the trigger take turns, so that both meet the same caches."""
    times: dict[str, list[float]] = {"ENABLE": [], "DISABLE": []}
    # The first rows are a broadcast's, as the rows of a full write-back usually are.
    for number, first in enumerate(range(1, min(total // BATCHES, 40_000), WRITE_BATCH)):
        switch = "DISABLE" if number % 2 else "ENABLE"
        stack.sql(f"ALTER TABLE outbox_entry {switch} TRIGGER tally_update")
        change = partial(
            queries.execute, "change_status", first=first, last=first + WRITE_BATCH - 1
        )
        times[switch].append(median_ms(change, repeats=1))
    bare = Baseline("no tallies", statistics.median(times["DISABLE"] or [0]))
    return Figure(f"Changing {WRITE_BATCH} entries", statistics.median(times["ENABLE"]), "ms", bare)


def median_ms(work: Callable[[], Any], repeats: int = REPEATS) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)
