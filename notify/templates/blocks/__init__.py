"""An email as a list of blocks, and how that is compiled to a template's HTML."""

from notify.templates.blocks.markup import blocks_html

__all__ = ["blocks_html"]
