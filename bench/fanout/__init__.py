"""Imports a million recipients and broadcasts to them, beside bare SQL and a peer."""

from collections.abc import Iterator

from bench.fanout.broadcasts import inbox_figures, later_storage_figure, personalised_figures
from bench.fanout.imports import import_figures
from bench.fanout.lists import MailingList
from bench.harness import Bench, Figure

SIZES = {"small": 100_000, "large": 1_000_000}


def run(bench: Bench) -> Iterator[Figure]:
    with bench.stack() as stack:
        small, large = (MailingList(stack, name, bench.scaled(n)) for name, n in SIZES.items())
        yield from import_figures(stack, small, large)
        for each in (small, large):
            each.give_a_tenth_preferences()
        yield from personalised_figures(stack, small, large)  # Also fills the inboxes' table.
        yield from inbox_figures(bench, stack, small, large)
        yield later_storage_figure(stack, small)
