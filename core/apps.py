from django.apps import AppConfig
from django.urls import register_converter
from django.utils.translation import gettext_lazy as _

from core.api.paths import IdConverter, TextConverter


class CoreConfig(AppConfig):
    name = "core"
    verbose_name = _("Apps and people")

    def ready(self) -> None:
        register_converter(TextConverter, "text")
        register_converter(IdConverter, "id")
