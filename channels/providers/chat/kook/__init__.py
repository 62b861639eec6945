"""KOOK: a bot's HTTP API and its webhook events."""
