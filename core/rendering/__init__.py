"""Turns a snapshot and a recipient's values into what a channel shows."""

from core.rendering.expressions import check_expression, evaluate, holds
from core.rendering.failures import RenderFailure
from core.rendering.render import find_failures, render, render_each
from core.rendering.sources import check_sources
from core.rendering.values import freeze_values

__all__ = [
    "RenderFailure",
    "check_expression",
    "check_sources",
    "evaluate",
    "find_failures",
    "freeze_values",
    "holds",
    "render",
    "render_each",
]
