from core.admin import apps  # noqa: F401  (registers the pages)
