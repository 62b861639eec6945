"""Notify in a Django project: an email backend and, in `INSTALLED_APPS`, an outbox."""

from notify_client.django.backend import EmailBackend
from notify_client.django.outbox import send
from notify_client.django.relays import Relayed, relay

__all__ = ["EmailBackend", "Relayed", "relay", "send"]
