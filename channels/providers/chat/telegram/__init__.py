"""Telegram: the Bot API and its updates."""
