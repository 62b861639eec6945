import os

from bench import chaos
from bench.harness import Bench


def test_nothing_is_lost_while_every_part_breaks_in_turn(monkeypatch):
    # It breaks servers of its own, not the suite's.
    for setting in [name for name in os.environ if name.startswith("NOTIFY_")]:
        monkeypatch.delenv(setting)

    figures = {figure.name: figure for figure in chaos.run(Bench(scale=0.01))}

    assert figures["Received"].value == 505
    assert [figure for figure in figures.values() if figure.met is False] == []
