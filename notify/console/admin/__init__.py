from notify.console.admin import schedule, users

__all__ = ["schedule", "users"]
