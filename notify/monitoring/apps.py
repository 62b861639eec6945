from django.apps import AppConfig


class MonitoringConfig(AppConfig):
    name = "notify.monitoring"

    def ready(self) -> None:
        from inbox.signals import messages_read
        from notify.monitoring.receivers import count_reads, log_account_state
        from outbox.signals import account_state_changed

        messages_read.connect(count_reads)
        account_state_changed.connect(log_account_state)
