from django.apps import AppConfig


class SendingConfig(AppConfig):
    name = "notify.sending"

    def ready(self) -> None:
        from notify.sending.gate import check_entries
        from outbox import gate

        gate.register(check_entries)
