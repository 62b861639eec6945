"""Benchmarks. Each module here that defines `run(bench)` is one; see `bench.harness`."""
