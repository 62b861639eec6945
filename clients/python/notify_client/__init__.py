"""A typed client for Notify."""

from notify_client.client import AsyncNotify, Notify
from notify_client.errors import NotifyError
from notify_client.retries import Retries
from notify_client.tokens import recipient_token

__all__ = ["AsyncNotify", "Notify", "NotifyError", "Retries", "recipient_token"]
