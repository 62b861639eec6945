"""What a benchmark is written with. A benchmark is a module or package in `bench/`:

def run(bench: Bench) -> Iterator[Figure]:
    with bench.stack() as stack:
        ...
        yield Figure("Webhooks", ours, "/s", Baseline("bare aiohttp", bare), at_least=0.6)
"""

from bench.harness.figures import Baseline, Figure, Stopwatch, medians, percentile, rounds
from bench.harness.setting import Bench

__all__ = ["Baseline", "Bench", "Figure", "Stopwatch", "medians", "percentile", "rounds"]
