"""Counts in the process's memory. `notify.monitoring` adds up what all processes counted.

Recording takes no query and no call to Redis. Label values are positional, and are text.
"""

import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from django.db import transaction

MAX_SERIES = 10_000  # Of one metric in one process. Further ones are counted as `OTHER`.
OTHER = "other"
SUM = "sum"

Labels = tuple[str, ...]


class Increase(NamedTuple):
    metric: str
    labels: Labels
    part: str  # Of a histogram: `SUM`, or the upper bound of a bucket.
    amount: float


instruments: dict[str, "Instrument"] = {}


class Instrument:
    def __init__(self, name: str, description: str, labels: Labels = ()) -> None:
        self.name, self.description, self.labels = name, description, labels
        instruments[name] = self


class Cumulative(Instrument):
    parts: tuple[str, ...] = ("",)

    def __init__(self, name: str, description: str, labels: Labels = ()) -> None:
        super().__init__(name, description, labels)
        self._lock = threading.Lock()
        self._series: dict[Labels, list[float]] = {}

    def take(self) -> list[Increase]:
        """What was counted since the last call."""
        taken = []
        with self._lock:
            for labels, amounts in self._series.items():
                if any(amounts):
                    pairs = zip(self.parts, amounts, strict=True)
                    taken += [Increase(self.name, labels, part, n) for part, n in pairs if n]
                    amounts[:] = [0] * len(amounts)
        return taken

    def _amounts(self, labels: Labels) -> list[float]:
        if amounts := self._series.get(labels):
            return amounts
        if len(labels) != len(self.labels):
            raise TypeError(f"{self.name} takes the labels {', '.join(self.labels)}.")
        if len(self._series) >= MAX_SERIES:
            labels = (OTHER,) * len(labels)
        return self._series.setdefault(labels, [0] * len(self.parts))


class Counter(Cumulative):
    def add(self, *labels: str, amount: float = 1) -> None:
        with self._lock:
            self._amounts(labels)[0] += amount

    def add_on_commit(self, *labels: str, amount: float = 1) -> None:
        transaction.on_commit(lambda: self.add(*labels, amount=amount))


class Histogram(Cumulative):
    def __init__(
        self, name: str, description: str, labels: Labels, bounds: tuple[float, ...]
    ) -> None:
        super().__init__(name, description, labels)
        self._bounds = bounds
        self.parts = (*(str(float(bound)) for bound in bounds), "+Inf", SUM)

    def observe(self, seconds: float, *labels: str) -> None:
        self.observe_all((seconds,), *labels)

    def observe_all(self, values: Iterable[float], *labels: str) -> None:
        with self._lock:
            amounts = self._amounts(labels)
            for value in values:
                amounts[bisect_left(self._bounds, value)] += 1
                amounts[-1] += value


class Gauge(Instrument):
    """A process's own share of a level. What is served is the sum over living processes."""

    read: Callable[[], Mapping[Labels, float]] = dict

    def follow(self, read: Callable[[], Mapping[Labels, float]]) -> None:
        """`read` is called every few seconds, from another thread, and must return at once."""
        self.read = read
