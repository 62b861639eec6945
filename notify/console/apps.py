from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.utils.translation import gettext_lazy as _


class ConsoleConfig(AppConfig):
    name = "notify.console"
    verbose_name = _("Console")
    default = True


class ConsoleAdminConfig(admin_apps.AdminConfig):
    """Django's admin, served by the console's site."""

    default_site = "notify.console.site.ConsoleSite"
    default = False
    # Workers and beat show no page, and the pages' modules would bring DRF and much else along.
    loads_pages_at_start = True

    def ready(self) -> None:
        if self.loads_pages_at_start:
            super().ready()
