from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class WorkflowsConfig(AppConfig):
    name = "notify.workflows"
    verbose_name = _("Workflows")

    def ready(self) -> None:
        from notify.recipients.signals import recipient_erased, recipient_exported
        from notify.sending.signals import run_history_wanted
        from notify.workflows.history import explain_runs
        from notify.workflows.privacy import erase_runs, export_runs

        recipient_erased.connect(erase_runs)
        recipient_exported.connect(export_runs)
        run_history_wanted.connect(explain_runs)
