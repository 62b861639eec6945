"""Slack: a bot's Web API or an incoming webhook, and the Events API."""
