from notify.imports.admin import pages

__all__ = ["pages"]
