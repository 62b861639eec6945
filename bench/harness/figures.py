"""Measured figures, and the table that shows them."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

from rich import box
from rich.table import Table
from rich.text import Text

ROUNDS = 3


@dataclass(frozen=True)
class Baseline:
    name: str
    value: float


@dataclass(frozen=True)
class Figure:
    """With a baseline, the targets apply to the ratio of the two; without one, to the value."""

    name: str
    value: float
    unit: str = ""
    baseline: Baseline | None = None
    at_least: float | None = None
    at_most: float | None = None
    ratios: tuple[float, ...] = ()  # One for each round. The targets then apply to every one.

    @classmethod
    def of_rounds(
        cls,
        name: str,
        values: Sequence[float],
        unit: str,
        baseline: str,
        baseline_values: Sequence[float],
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> Self:
        """From two results of `rounds`: their medians, and the range of the rounds' ratios."""
        ratios = tuple(_ratio(*pair) for pair in zip(values, baseline_values, strict=True))
        theirs = Baseline(baseline, median(baseline_values))
        return cls(name, median(values), unit, theirs, at_least, at_most, ratios)

    @property
    def judged(self) -> float:
        return self.value if self.baseline is None else _ratio(self.value, self.baseline.value)

    @property
    def met(self) -> bool | None:
        if self.at_least is None and self.at_most is None:
            return None
        return all(
            (self.at_least is None or each >= self.at_least)
            and (self.at_most is None or each <= self.at_most)
            for each in self.ratios or [self.judged]
        )

    def cells(self) -> list[str]:
        baseline = self.baseline
        limits = (("at least", self.at_least), ("at most", self.at_most))
        unit = "x" if baseline else self.unit
        ratios = (min(self.ratios), max(self.ratios)) if self.ratios else (self.judged,)
        return [
            self.name,
            _amount(self.value, self.unit),
            f"{baseline.name}: {_amount(baseline.value, self.unit)}" if baseline else "",
            " to ".join(_amount(ratio, "x") for ratio in ratios) if baseline else "",
            ", ".join(
                f"{word} {_amount(limit, unit)}" for word, limit in limits if limit is not None
            ),
            {None: "", True: "met", False: "MISSED"}[self.met],
        ]


class Stopwatch:
    seconds = 0.0

    def __enter__(self) -> Self:
        self._started = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._started


def percentile(samples: Iterable[float], percent: float) -> float:
    """By nearest rank, so the answer is always one of the samples."""
    ordered = sorted(samples)
    return ordered[max(0, math.ceil(len(ordered) * percent / 100) - 1)]


def rounds(*measures: Callable[[], float]) -> list[tuple[float, ...]]:
    """The results of each measure. They take turns, since a shared machine's speed drifts."""
    results = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return list(zip(*results, strict=True))


def medians(*measures: Callable[[], float]) -> list[float]:
    return list(map(median, rounds(*measures)))


def table(results: Mapping[str, Sequence[Figure]]) -> Table:
    columns = ("Benchmark", "Figure", "Notify", "Baseline", "Ratio", "Target", "Result")
    result = Table(*columns, box=box.MARKDOWN)
    for benchmark, figures in results.items():
        for figure in figures:
            result.add_row(benchmark, *map(Text, figure.cells()))
    return result


def _ratio(value: float, baseline: float) -> float:
    """A baseline that measured nothing must not make a target count as met."""
    return value / baseline if baseline else math.nan


def _amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return number + unit if unit in ("", "x", "%") or unit[0] == "/" else f"{number} {unit}"
