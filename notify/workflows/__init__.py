"""Workflows: steps that send, wait and gather, taken for each recipient by a run."""
