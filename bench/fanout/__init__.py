"""Imports a million recipients and broadcasts to them, beside bare SQL and a peer.

`--headline` runs only the broadcast beside the peer, and the one to full inboxes.
"""

from collections.abc import Iterator

from bench.fanout.broadcasts import (
    full_inbox_figures,
    inbox_figures,
    later_storage_figure,
    peer_figure,
    personalised_figures,
)
from bench.fanout.imports import import_figures
from bench.fanout.lists import MailingList
from bench.harness import Bench, Figure
from tests.stack import Stack

SIZES = {"small": 100_000, "large": 1_000_000}


def run(bench: Bench) -> Iterator[Figure]:
    with bench.stack() as stack:
        yield from (_headline if bench.headline else _everything)(bench, stack)


def _headline(bench: Bench, stack: Stack) -> Iterator[Figure]:
    yield from full_inbox_figures(bench, stack)
    large = MailingList(stack, "large", bench.scaled(SIZES["large"]))
    large.store()
    large.give_a_tenth_preferences()
    yield peer_figure(bench, large)


def _everything(bench: Bench, stack: Stack) -> Iterator[Figure]:
    small, large = (MailingList(stack, name, bench.scaled(n)) for name, n in SIZES.items())
    yield from import_figures(stack, small, large)
    for each in (small, large):
        each.give_a_tenth_preferences()
    yield from personalised_figures(stack, small, large)  # Also fills the inboxes' table.
    yield from inbox_figures(stack, small, large)
    yield peer_figure(bench, large)
    yield later_storage_figure(stack, small)
    yield from full_inbox_figures(bench, stack)
