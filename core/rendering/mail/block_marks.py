"""Recognises HTML that was compiled from blocks, and gives it the brand's colours.

Blocks are compiled when they are saved, but the brand is known only at a send, whose tenant may
have its own. So they are written with fixed colours that stand for the brand's.
"""

import re

from core.rendering.mail.palette import DEFAULT_COLOR, Colors

MARK = "<!--notify:blocks-->"
# Each looks like the default brand's colour, for where nothing replaces it.
FILL, ON_FILL, LINK = DEFAULT_COLOR, "#fffffe", "#4f46e4"
STACKED_COLUMNS = (
    "<style>@media (max-width:480px){.n-column{width:100% !important}"
    ".n-column>div{padding:0 !important}}</style>"
)

_TAG = re.compile(r"<(?:a|td)\b[^<>]*>")
_STAND_IN = re.compile(rf'(color:\s?|bgcolor=")({FILL}|{ON_FILL}|{LINK})')


def is_blocks(source: str | None) -> bool:
    return bool(source and source.startswith(MARK))


def has_blocks(source: str | None) -> bool:
    """Also for other HTML that includes a partial of blocks."""
    return bool(source and MARK in source)


def branded(markup: str, colors: Colors) -> str:
    own = {FILL: colors.fill, ON_FILL: colors.on_fill, LINK: colors.link}

    def recolor(tag: re.Match[str]) -> str:
        return _STAND_IN.sub(lambda found: found[1] + own[found[2]], tag[0])

    return _TAG.sub(recolor, markup.replace(MARK, ""))
