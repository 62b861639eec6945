from notify.templates.admin import layouts, templates

__all__ = ["layouts", "templates"]
