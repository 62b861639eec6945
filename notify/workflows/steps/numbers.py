"""Names a step for people, who count from 1. Paths and stored rows count from 0."""

from django.utils.translation import gettext as _


def step_label(index: int, name: str | None = None) -> str:
    label = _("Step %(number)d") % {"number": index + 1}
    return f"{label} ({name})" if name else label
