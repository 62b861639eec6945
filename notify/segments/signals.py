"""Broadcasts lie above this package. Their receiver refuses by raising."""

from django.dispatch import Signal

broadcasts_named = Signal()  # app: App, ids: set[int], field: str
