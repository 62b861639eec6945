from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class BroadcastsConfig(AppConfig):
    name = "notify.broadcasts"
    verbose_name = _("Broadcasts")

    def ready(self) -> None:
        from notify.broadcasts.controls import follow_recall
        from notify.broadcasts.outcomes import explain_outcome
        from notify.sending.signals import explanation_wanted, notifications_recalled

        notifications_recalled.connect(follow_recall)
        explanation_wanted.connect(explain_outcome)
