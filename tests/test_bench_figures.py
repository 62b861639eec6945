"""How a benchmark's rounds are shown and judged."""

from bench.harness import Bench, Figure


def test_a_ratio_is_shown_as_the_range_of_its_rounds():
    figure = Figure.of_rounds("Work", (80, 90, 70), "/s", "usual", (10, 10, 10), at_least=7)

    assert figure.cells() == ["Work", "80/s", "usual: 10/s", "7x to 9x", "at least 7x", "met"]


def test_one_slow_or_empty_round_misses_the_target():
    for theirs in ((10, 20, 10), (10, 0, 10)):
        assert not Figure.of_rounds("Work", (80, 80, 80), "/s", "usual", theirs, at_least=7).met


def test_a_baseline_is_measured_with_its_fastest_setting():
    rates = {"few": 5.0, "some": 9.0, "many": 7.0}

    assert Bench().at_its_best("usual", rates.__getitem__, rates)() == 9
