from outbox.admin import controls, dead_letters, entries

__all__ = ["controls", "dead_letters", "entries"]
