"""News from sending, sent once a batch inside the transaction that caused it."""

from django.dispatch import Signal

notifications_recalled = Signal()  # app: App, headers: Sequence[Notification]
dispatched = Signal()  # mailings: Sequence[Mailing], whose inbox copies and entries are written
# Asks why a broadcast wrote nothing for someone. A receiver returns a list of `Step`.
explanation_wanted = Signal()  # header: Notification, person: Recipient
# Asks what the runs that a notification started have done. A receiver returns a list of `Step`.
run_history_wanted = Signal()  # header: Notification, person: Recipient | None
