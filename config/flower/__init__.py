"""Flower, in a process of its own, shown at `/flower/` to the operator alone."""
