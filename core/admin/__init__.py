from core.admin import apps, audit, keys  # noqa: F401  (registers the pages)
