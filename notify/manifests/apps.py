from importlib import import_module

from django.apps import AppConfig


class ManifestsConfig(AppConfig):
    name = "notify.manifests"

    def ready(self) -> None:
        import_module("notify.manifests.references")
        import_module("notify.manifests.segment_references")
        import_module("notify.manifests.uses")
