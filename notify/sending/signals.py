"""News from sending, sent once a batch inside the transaction that caused it."""

from django.dispatch import Signal

notifications_recalled = Signal()  # app: App, headers: Sequence[Notification]
