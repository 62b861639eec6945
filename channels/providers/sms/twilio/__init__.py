"""Twilio: the Messages API and its callbacks."""
