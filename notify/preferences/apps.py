from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class PreferencesConfig(AppConfig):
    name = "notify.preferences"
    verbose_name = _("Types and topics")
