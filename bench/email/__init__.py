"""A personalised broadcast to an SMTP sink, beside django-post-office and bare smtplib."""

import json
import os
import smtplib
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.email import tracking
from bench.email.sink import Sink
from bench.harness import Bench, Figure, Stopwatch, rounds
from tests.stack import Api, Stack

RECIPIENTS = 20_000
PEER_RECIPIENTS = 5_000  # For each of its configurations.
RECIPIENT_BATCH = 1_000
SENDER = "Shop <shop@example.com>"
PERSONALISED = "Personalised emails"
POST_OFFICE = "django-post-office"

PARAGRAPH = "Our winter range is in, and members pay a fifth less on all of it until Sunday night."
# Jinja and Django's templates both read this. The sink looks for "Dear <the mailbox's name>".
CONTENT = {
    "title": "{{ recipient.name }}, your winter offer is here",
    "body": "Dear {{ recipient.name }},\n\n" + f"{PARAGRAPH}\n\n" * 10,
    "html": "<html><body><h1>Dear {{ recipient.name }},</h1>\n"
    + f'<p style="font-family:Helvetica,Arial,sans-serif;font-size:16px">{PARAGRAPH}</p>\n' * 25
    + "</body></html>",
}
# The same words with no HTML, so that the built-in layout makes it.
IN_LAYOUT = {"title": CONTENT["title"], "body": CONTENT["body"]}
# By template. A link that differs by reader is checked for each, whatever the layout.
BUTTONS = {
    "branded": "https://example.com/winter",
    "linked": "https://example.com/winter?for={{ recipient.id }}",
}
BRAND = {
    "name": "Shop",
    "logo_url": "https://example.com/logo.png",
    "color": "#0b7a5c",
    "footer": "1 High Street, London",
}
SEND = {"template": "offer", "channels": ["email"], "inbox": False}


def run(bench: Bench) -> Iterator[Figure]:
    count = bench.scaled(RECIPIENTS)
    with Sink() as sink, bench.stack() as stack:
        api, sample = new_mailer(stack, sink, count)
        ours, theirs = rounds(lambda: mail_rate(api, sink, count), _post_office(bench, stack, sink))
        yield Figure.of_rounds(PERSONALISED, ours, "/s", POST_OFFICE, theirs, at_least=3)
        if not bench.headline:
            yield from _layouts(api, sink, count, sample)
            yield from tracking.measure(stack, api, sink, count, CONTENT)


def _layouts(api: Api, sink: Sink, count: int, sample: bytes) -> Iterator[Figure]:
    _add_branded_templates(api, sink)
    ours, branded, linked, ready = rounds(
        lambda: mail_rate(api, sink, count),
        lambda: mail_rate(api, sink, count, "branded"),
        lambda: mail_rate(api, sink, count, "linked"),
        lambda: _smtplib(sink, count, sample),
    )
    yield Figure.of_rounds(PERSONALISED, ours, "/s", "smtplib, ready bytes", ready, at_least=0.4)
    name, own = f"{PERSONALISED} in the built-in layout", "with their own HTML"
    yield Figure.of_rounds(name, branded, "/s", own, ours, at_least=0.8)
    yield Figure.of_rounds("The same, with a link for each reader", linked, "/s", own, ours)


def new_mailer(stack: Stack, sink: Sink, count: int) -> tuple[Api, bytes]:
    """An app with that many people, and one of its mails."""
    api = stack.new_app("shop")
    config = {"host": "127.0.0.1", "port": sink.port, "security": "none", "from": SENDER}
    account = {"code": "mail", "channel": "email", "provider": "smtp", "config": config}
    api.call("POST", "/accounts", account)
    api.call(
        "POST", "/templates", {"code": "offer", "status": "active", "locales": {"en": CONTENT}}
    )
    for start in range(0, count, RECIPIENT_BATCH):
        names = (f"user{n}" for n in range(start, min(start + RECIPIENT_BATCH, count)))
        items = [{"id": name, "name": name, "email": f"{name}@example.com"} for name in names]
        api.call("POST", "/recipients/batch", {"items": items})
    api.call("POST", "/notifications", SEND | {"to": "user0"})  # Loads the provider and renderer.
    return api, sink.take(1).sample


def _add_branded_templates(api: Api, sink: Sink) -> None:
    api.call("PATCH", "/app", {"brand": BRAND})
    for code, url in BUTTONS.items():
        locales = {"en": IN_LAYOUT | {"action": {"type": "url", "param": url}}}
        api.call("POST", "/templates", {"code": code, "status": "active", "locales": locales})
        api.call("POST", "/notifications", SEND | {"to": "user0", "template": code})
        assert b"prefers-color-scheme" in sink.take(1).sample


def mail_rate(api: Api, sink: Sink, count: int, template: str = "offer") -> float:
    """From the call that starts the broadcast to the last mail's arrival."""
    broadcast = SEND | {"template": template, "audience": {"scope": "all_active_users"}}
    with Stopwatch() as watch:
        api.call("POST", "/broadcasts", broadcast)
        tally = sink.take(count)
    assert tally.mails == tally.mailboxes == tally.personalised == count, tally
    return count / watch.seconds


def _smtplib(sink: Sink, count: int, mail: bytes) -> float:
    """One of Notify's own mails over and over: no database, no template, no MIME."""
    with Stopwatch() as watch, smtplib.SMTP("127.0.0.1", sink.port, "bench.test") as smtp:
        for n in range(count):
            smtp.sendmail("shop@example.com", [f"user{n}@example.com"], mail)
    assert sink.take(count).mails == count
    return count / watch.seconds


def _post_office(bench: Bench, stack: Stack, sink: Sink) -> Callable[[], float]:
    """Measures the best of its configurations at the same job: queue, render and send."""
    python = bench.peer_python(
        "post-office", "django-post-office==3.13.*", "django==5.2.*", "psycopg[binary]"
    )
    count, cores = bench.scaled(PEER_RECIPIENTS), os.cpu_count() or 1
    stack.sql("CREATE DATABASE post_office")
    job = {
        "database_url": stack.setting("NOTIFY_DATABASE_URL"),
        "smtp_port": sink.port,
        "sender": SENDER,
        "content": CONTENT,
        "count": count,
    }
    script = Path(__file__).with_name("post_office_peer.py")

    def rate(options: dict[str, int]) -> float:
        seconds = float(subprocess.check_output([python, script, json.dumps(job | options)]))
        tally = sink.take(count)
        assert tally.mails == tally.personalised == count, tally
        return count / seconds

    configurations = [
        {"processes": processes, "threads": threads, "render_on_delivery": render_on_delivery}
        for processes, threads in ((1, 1), (cores, 1), (cores, 5), (2 * cores, 1))
        for render_on_delivery in (False, True)
    ]
    return bench.at_its_best(POST_OFFICE, rate, configurations)
