"""Reads the client's settings from Django, in a program that uses it. Never imports Django."""

import os
import sys
from typing import Any

# Someone is waiting for the view that makes the call.
DJANGO_DEADLINE = 5.0


def setting(name: str) -> Any:
    """From Django's settings, or else the environment. None if neither has it."""
    return getattr(_django_settings(), name, None) or os.environ.get(name) or None


def default_deadline() -> float | None:
    if (given := setting("NOTIFY_DEADLINE")) is None:
        return None if _django_settings() is None else DJANGO_DEADLINE
    try:
        return float(given)
    except (TypeError, ValueError):
        raise ValueError(f"NOTIFY_DEADLINE must be a number of seconds, not {given!r}.") from None


def is_lazy_text(value: Any) -> bool:
    """Such as what `gettext_lazy` and `reverse_lazy` give."""
    functional = sys.modules.get("django.utils.functional")
    return functional is not None and isinstance(value, functional.Promise)


def _django_settings() -> Any:
    conf = sys.modules.get("django.conf")
    if conf and (conf.settings.configured or os.environ.get("DJANGO_SETTINGS_MODULE")):
        return conf.settings
    return None
