from notify.console.admin import people, schedule, subscribers, users

__all__ = ["people", "schedule", "subscribers", "users"]
