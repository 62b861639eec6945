"""Lets the packages above take part in a person's export and erasure."""

from django.dispatch import Signal

# app: App, recipient: Recipient. Sent in the erasing transaction, before the row is emptied.
recipient_erased = Signal()
# app: App, recipient: Recipient. A receiver returns `{section name: iterable of JSON rows}`.
recipient_exported = Signal()
