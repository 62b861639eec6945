import pytest

from bench.harness import Baseline, Figure, percentile


@pytest.mark.parametrize(
    ("figure", "cells"),
    [
        (
            Figure("Webhooks", 3000, "/s", Baseline("tasks", 500), at_least=7),
            ["Webhooks", "3,000/s", "tasks: 500/s", "6x", "at least 7x", "MISSED"],
        ),
        (Figure("Lost", 0, at_most=0), ["Lost", "0", "", "", "at most 0", "met"]),
        (Figure("Median", 12.34, "ms"), ["Median", "12.3 ms", "", "", "", ""]),
    ],
)
def test_a_target_applies_to_the_ratio_or_else_to_the_value(figure, cells):
    assert figure.cells() == cells


def test_a_baseline_of_nothing_meets_no_target():
    assert Figure("Webhooks", 3000, "/s", Baseline("tasks", 0), at_least=7).met is False


def test_percentiles_are_samples():
    assert [percentile(range(1, 101), percent) for percent in (50, 99, 100)] == [50, 99, 100]
