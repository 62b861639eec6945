"""Whether ten times as many stored rows slow anything down, and what each row takes."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

from bench.api.load import add_people, batch_rate, single_rate
from bench.delivery.measures import drain_rate
from bench.email import mail_rate, new_mailer
from bench.email.sink import Sink
from bench.fanout.broadcasts import EVERYONE, TO_THE_INBOX, broadcast_seconds
from bench.fanout.lists import MailingList
from bench.harness import Baseline, Bench, Figure, medians
from bench.harness.figures import ROUNDS
from bench.webhooks.receiver import Receiver
from bench.webhooks.senders import call_to_receiver_ms, new_sender
from tests.stack import Api, Stack, wait_for

STORED_MESSAGES = 30_000
SINGLE_CALLS = 500
BATCH_MESSAGES = 4000
BACKLOG = 5000
MAILS = 3000
INBOXES = 20_000
IDLE_CALLS = 30
A_FIFTH = 0.2

Measures = dict[tuple[str, str], Callable[[], float]]  # By name and unit.


def run(bench: Bench) -> Iterator[Figure]:
    with Receiver() as receiver, Sink() as sink, bench.stack() as stack:
        api = new_sender(stack, "growth", receiver.url())
        add_people(api)
        stored = bench.scaled(STORED_MESSAGES)
        _fill(bench, api, stored)
        readers = MailingList(stack, "readers", bench.scaled(INBOXES))
        add_people(readers.api, readers.size)
        measures = _measures(bench, api, receiver, sink, readers)
        with_few = medians(*measures.values())

        before = _bytes(stack)
        added = _fill(bench, api, 10 * stored)
        size, log = ((now - then) / added for now, then in zip(_bytes(stack), before, strict=True))
        for _ in range(9 * ROUNDS):
            readers.api.call("POST", "/broadcasts", TO_THE_INBOX | {"audience": EVERYONE})
        wait_for(lambda: not readers.api.call("GET", "/broadcasts?status=running")["items"], 900, 1)
        with_many = medians(*measures.values())

    for (name, unit), few, many in zip(measures, with_few, with_many, strict=True):
        limit = {"at_most": 1 + A_FIFTH} if unit == "ms" else {"at_least": 1 - A_FIFTH}
        yield Figure(name, many, unit, Baseline("with a tenth of the rows", few), **limit)
    yield Figure("Stored for a message with its inbox copy and one delivery", size, "B")
    yield Figure("Write-ahead log for the same", log, "B")


def _measures(
    bench: Bench, api: Api, receiver: Receiver, sink: Sink, readers: MailingList
) -> Measures:
    stack, mails = readers.stack, bench.scaled(MAILS)
    mailer, _ = new_mailer(stack, sink, mails)

    def accepting(rate: Callable[[Api, int], float], count: int) -> float:
        api.call("POST", "/outbox/pause", {})
        measured = rate(api, bench.scaled(count))
        api.call("POST", "/outbox/resume", {})
        _wait_until_delivered(api)
        return measured

    def idle_wait() -> float:
        return median(call_to_receiver_ms(api, receiver) for _ in range(IDLE_CALLS))

    def fan_out() -> float:
        return readers.size / broadcast_seconds(stack, readers, TO_THE_INBOX)

    backlog = bench.scaled(BACKLOG)
    return {
        ("POST /notifications", "/s"): partial(accepting, single_rate, SINGLE_CALLS),
        ("/notifications/batch", "/s"): partial(accepting, batch_rate, BATCH_MESSAGES),
        ("Webhooks, instant receiver", "/s"): partial(drain_rate, api, receiver, backlog),
        ("Call to receiver, idle, median", "ms"): idle_wait,
        ("Personalised emails", "/s"): partial(mail_rate, mailer, sink, mails),
        ("Inbox broadcast", "/s"): fan_out,
    }


def _fill(bench: Bench, api: Api, messages: int) -> int:
    """Returns how many were missing."""
    bench.say(f"Sending and delivering up to {messages:,} messages")
    before = api.call("GET", "/outbox/stats")["total"]
    batch_rate(api, messages - before)
    _wait_until_delivered(api)
    return int(api.call("GET", "/outbox/stats")["total"] - before)


def _bytes(stack: Stack) -> list[float]:
    """Stored, and written to the log."""
    [sizes] = stack.sql("SELECT pg_database_size(current_database()), pg_current_wal_lsn() - '0/0'")
    return list(map(float, sizes))


def _wait_until_delivered(api: Api) -> None:
    wait_for(lambda: not api.call("GET", "/outbox/stats")["pending"], timeout=900, interval=0.5)
