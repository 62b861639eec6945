"""Inbox fan-out beside a bare INSERT … SELECT and a peer, and what a personalised email stores."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.email import PARAGRAPH, SENDER
from bench.email.sink import Sink
from bench.fanout.lists import MailingList, vacuum_and_checkpoint
from bench.fanout.memory import PeakMemory
from bench.harness import Baseline, Bench, Figure, Stopwatch, rounds
from tests.stack import Stack, wait_for

PATIENCE_SECONDS = 1800
PEER_RECIPIENTS = 20_000
INBOXES = 20_000
MESSAGES_HELD = 30
EMAIL_BYTES = 50_000
PERSONALISED = "Personalised 50 KB email"

EVERYONE = {"scope": "all_active_users"}
TO_THE_INBOX = {"content": {"title": "Winter sale", "body": PARAGRAPH}, "channels": ["in_app"]}
_STYLED = f'<p style="font-size:16px">{PARAGRAPH}</p>\n'
OFFER = {
    "title": "{{ recipient.name }}, your winter offer is here",
    "body": "Dear {{ recipient.name }},\n\n" + PARAGRAPH,
    "html": "<h1>Dear {{ recipient.name }},</h1>\n" + _STYLED * (EMAIL_BYTES // len(_STYLED) + 1),
}
BARE_INSERT = """
    INSERT INTO inbox_message (recipient_id, notification_id, snapshot_id, section, expires_at,
                               sent_at, visible_at)
    SELECT id, %(key)s, %(key)s, 'system', '9999-01-01', now(), now()
      FROM core_recipient WHERE app_id = %(app)s AND active
"""


def inbox_figures(stack: Stack, small: MailingList, large: MailingList) -> Iterator[Figure]:
    seconds = {}
    for target in (small, large):
        # Before and after, since each run leaves the indexes in another state for the next.
        before = _bare_insert(stack, target)
        seconds[target] = broadcast_seconds(stack, target, TO_THE_INBOX)
        bare = Baseline(
            "bare INSERT … SELECT", 2 * target.size / (before + _bare_insert(stack, target))
        )
        name, rate = f"Inbox broadcast to {target.size:,}", target.size / seconds[target]
        yield Figure(name, rate, "/s", bare, at_least=0.5)

    fewer = Baseline(f"to {small.size:,}", seconds[small])
    yield Figure(f"{name}, time", seconds[large], "s", fewer, at_most=12)


def peer_figure(bench: Bench, target: MailingList) -> Figure:
    ours, theirs = rounds(partial(_rate, target), partial(_peer_rate, bench, target.stack))
    name = f"Inbox broadcast to {target.size:,}"
    return Figure.of_rounds(name, ours, "/s", "django-notifications-hq", theirs, at_least=50)


def full_inbox_figures(bench: Bench, stack: Stack) -> Iterator[Figure]:
    """Also outside the default section, where each copy is in one index more."""
    for section in ("system", "activity"):
        full, empty = (
            MailingList(stack, f"{kind}-{section}", bench.scaled(INBOXES))
            for kind in ("full", "empty")
        )
        full.store()
        empty.store()
        _fill_inboxes(full, section)
        ours, theirs = rounds(partial(_rate, full, section), partial(_rate, empty, section))
        name = f"Broadcast to {full.size:,} inboxes of {MESSAGES_HELD} messages, in {section}"
        yield Figure.of_rounds(name, ours, "/s", "nearly empty ones", theirs, at_least=0.8)


def _fill_inboxes(target: MailingList, section: str) -> None:
    """By real broadcasts, so that the indexes' pages are split as in use."""
    body = TO_THE_INBOX | {"section": section, "audience": EVERYONE}
    for _ in range(MESSAGES_HELD):
        target.api.call("POST", "/broadcasts", body)
    is_done = "SELECT bool_and(status = 'completed') FROM broadcasts_broadcast WHERE app_id = %s"
    wait_for(lambda: target.stack.sql(is_done, [target.app_id])[0][0], PATIENCE_SECONDS, 0.5)


def _rate(target: MailingList, section: str = "system") -> float:
    fields = TO_THE_INBOX | {"section": section}
    return target.size / broadcast_seconds(target.stack, target, fields)


def broadcast_seconds(stack: Stack, target: MailingList, fields: dict[str, Any]) -> float:
    """Seconds from the call until every row is written."""
    is_done = "SELECT status = 'completed' FROM broadcasts_broadcast WHERE id = %s"
    vacuum_and_checkpoint(stack)
    with stack.connect() as database, Stopwatch() as watch:
        body = fields | {"audience": EVERYONE}
        job_id = target.api.call("POST", "/broadcasts", body)["id"]
        wait_for(lambda: database.execute(is_done, [job_id]).fetchone()[0], PATIENCE_SECONDS, 0.02)
    job = target.api.call("GET", f"/broadcasts/{job_id}")
    assert job["success_count"] == job["counts"]["inbox"] == target.size, job
    return watch.seconds


def _bare_insert(stack: Stack, target: MailingList) -> float:
    ((key,),) = stack.sql("SELECT nextval('core_notification_id_seq')")
    vacuum_and_checkpoint(stack)
    with stack.connect() as database, Stopwatch() as watch:
        inserted = database.execute(BARE_INSERT, {"key": key, "app": target.app_id}).rowcount
    assert inserted == target.size
    return watch.seconds


def _peer_rate(bench: Bench, stack: Stack) -> float:
    python = bench.peer_python(
        "notifications-hq",
        *("django-notifications-hq==1.8.*", "django==4.2.*", "psycopg[binary]", "setuptools<81"),
    )
    count = bench.scaled(PEER_RECIPIENTS)
    stack.sql("DROP DATABASE IF EXISTS notifications_hq")
    stack.sql("CREATE DATABASE notifications_hq")
    vacuum_and_checkpoint(stack)
    script = Path(__file__).with_name("notifications_hq_peer.py")
    url = stack.setting("NOTIFY_DATABASE_URL")
    return count / float(subprocess.check_output([python, script, url, str(count)]))


def personalised_figures(stack: Stack, small: MailingList, large: MailingList) -> Iterator[Figure]:
    """Both lists are fanned out, with inbox copies. Only the small one's mail is then sent."""
    with Sink() as sink, PeakMemory(stack) as peak:
        for target in (small, large):
            _prepare(target, sink)
            rate, added = _personalised(stack, target)
            name = f"{PERSONALISED} to {target.size:,}"
            yield Figure(f"{name}, fan-out", rate, "/s")
            yield Figure(f"{name}, stored for each", added, "B", at_most=1000)

        waiting = small.api.call("GET", "/outbox/stats")["pending"]
        small.api.call("POST", "/outbox/resume", {})
        tally = sink.take(waiting)
        assert tally.mailboxes == tally.personalised == waiting, tally
        assert len(tally.sample) > EMAIL_BYTES
    largest = max(peak.megabytes.values())
    yield Figure(f"{PERSONALISED}, the largest process", largest, "MB", at_most=250)


def later_storage_figure(stack: Stack, target: MailingList) -> Figure:
    """Inboxes that grow in step split their index pages in step: some broadcasts pay for others."""
    _, added = _personalised(stack, target)
    return Figure(f"{PERSONALISED}, stored for each as their fifth message", added, "B")


def _personalised(stack: Stack, target: MailingList) -> tuple[float, float]:
    """Recipients a second, and the bytes added for each. Delivery is left paused."""
    target.api.call("POST", "/outbox/pause", {})
    before = _stored_bytes(stack)
    seconds = broadcast_seconds(stack, target, {"template": "offer", "channels": ["email"]})
    return target.size / seconds, (_stored_bytes(stack) - before) / target.size


def _prepare(target: MailingList, sink: Sink) -> None:
    config = {"host": "127.0.0.1", "port": sink.port, "security": "none", "from": SENDER}
    account = {"code": "mail", "channel": "email", "provider": "smtp", "config": config}
    target.api.call("POST", "/accounts", account)
    template = {"code": "offer", "status": "active", "locales": {"en": OFFER}}
    target.api.call("POST", "/templates", template)


def _stored_bytes(stack: Stack) -> int:
    """All tables and indexes."""
    return int(stack.sql("SELECT pg_database_size(current_database())")[0][0])
