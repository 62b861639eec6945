"""Inbound hooks: where providers send receipts, replies and events."""
