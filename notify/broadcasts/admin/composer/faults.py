"""Finds the text that keeps a message from being written for anyone."""

import re
from dataclasses import replace

from django.utils.translation import gettext as _

from core.errors import TemplateRenderError
from core.rendering import RenderFailure
from core.rendering.sources import sources_in
from notify.broadcasts.admin.composer.wording import failure_in_words
from notify.broadcasts.requests import BroadcastRequest


def for_nobody(reason: str) -> str:
    return _("It cannot be written for anyone. %s") % failure_in_words(reason, is_for_all=True)


def failure_of(error: TemplateRenderError) -> RenderFailure:
    place = RenderFailure("", error.details.get("field"), error.details.get("line"))
    return replace(place, reason=error.message.removeprefix(place.message))


def faults(failure: RenderFailure, request: BroadcastRequest) -> list[tuple[str, str]]:
    """Each path of the body that is at fault, and why. None if no text of its own is."""
    why = for_nobody(failure.reason)
    if failure.field == "html":  # Its line is also the number of a block.
        why = replace(failure, reason=why).at_line
    missing = re.search(r"`([\w.]+)[^`]*` is undefined", failure.reason)
    # A failure names its field, but neither its variant nor a channel's override.
    own = re.compile(rf"(?:^|\.)content\.(?:overrides\.\w+\.)?{re.escape(failure.field or '')}$")
    paths = [
        path
        for path, source in sources_in(request.meaning("content", "variants"))
        if own.search(path) and (not missing or re.search(rf"\b{re.escape(missing[1])}\b", source))
    ]
    return [(path, why) for path in paths] if missing or len(paths) == 1 else []
