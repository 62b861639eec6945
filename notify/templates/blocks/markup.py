"""Compiles blocks to the source of a mail's HTML, with styles inline and one block on each line.

Tables and `mso` comments are for Outlook. The `n-` classes are those of the built-in layout's
dark mode.
"""

import re
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.content import MAX_HTML_BYTES
from core.errors import Invalid
from core.models import App
from core.rendering.mail.block_marks import FILL, MARK, ON_FILL
from core.rendering.mail.blocks import INK, LINE, TABLE, TEXT_WIDTH
from core.schemas import parse
from notify.templates.blocks import schemas
from notify.templates.blocks.schemas import Block, BlockList
from notify.templates.blocks.texts import (
    BlockProblem,
    line_source,
    link_source,
    only_if,
    rich_source,
)

NAMES = {
    "heading": gettext_lazy("Heading"),
    "text": gettext_lazy("Text"),
    "image": gettext_lazy("Image"),
    "button": gettext_lazy("Button"),
    "divider": gettext_lazy("Divider"),
    "columns": gettext_lazy("Columns"),
    "partial": gettext_lazy("Partial"),
    "content": gettext_lazy("The message"),
}
_HEADING_SIZES = {1: 26, 2: 20, 3: 17}
_COLUMN_PADDING = 6
_CODE = re.compile(r"[\w.:-]+", re.ASCII)


def blocks_html(app: App, blocks: Any, path: str = "blocks", *, is_layout: bool = False) -> str:
    """Checks the list as it was given. Raises `Invalid` for `path`, naming the first bad block."""
    checked = parse(BlockList, {"blocks": blocks}).blocks
    lines = []
    for number, block in enumerate(checked, 1):
        try:
            if isinstance(block, schemas.ContentBlock) and not is_layout:
                raise BlockProblem(_("Only a layout has this block."))
            lines.append(_source(app, block, TEXT_WIDTH))
        except BlockProblem as problem:
            raise Invalid.field(path, at_block(number, block.type, str(problem))) from None
    source = MARK + "\n".join(lines)
    if len(source.encode()) > MAX_HTML_BYTES:
        problem_text = _("These blocks make more than %(size)s KiB of HTML.")
        raise Invalid.field(path, problem_text % {"size": MAX_HTML_BYTES >> 10})
    return source


def at_block(number: int, kind: str, problem: str) -> str:
    words = _("Block %(number)s (%(kind)s): %(problem)s")
    return words % {"number": number, "kind": NAMES[kind], "problem": problem}


def _source(app: App, block: Block, width: int) -> str:
    match block:
        case schemas.HeadingBlock():
            return _heading(block)
        case schemas.TextBlock():
            text = rich_source(app, block.html)
            return text and f'<div style="margin:0 0 16px{_aligned(block.align)}">{text}</div>'
        case schemas.ImageBlock():
            return _image(app, block, width)
        case schemas.ButtonBlock():
            return _button(app, block)
        case schemas.ColumnsBlock():
            return _columns(app, block.columns)
        case schemas.PartialBlock():
            if not _CODE.fullmatch(block.code):
                raise BlockProblem(_("Choose a partial."))
            return f'{{% include "{block.code}" %}}'
        case schemas.ContentBlock():
            return "<div>{{ content }}</div>"
    return f'<hr class="n-line" style="margin:24px 0;border:0;border-top:1px solid {LINE}">'


def _aligned(align: str) -> str:
    """The start is inherited, so that it follows the direction of the text."""
    return {"start": "", "center": ";text-align:center", "end": ";text-align:right"}[align]


def _heading(block: schemas.HeadingBlock) -> str:
    if not block.text.strip():
        raise BlockProblem(_("Write its text."))
    size, tag = _HEADING_SIZES[block.level], f"h{block.level}"
    style = f"margin:0 0 12px;font-size:{size}px;line-height:1.3;color:{INK}{_aligned(block.align)}"
    return f'<{tag} class="n-ink" style="{style}">{line_source(block.text)}</{tag}>'


def _image(app: App, block: schemas.ImageBlock, room: int) -> str:
    if not block.url.strip():
        raise BlockProblem(_("Choose an image."))
    url, expression = link_source(app, block.url, is_image=True)
    image = (
        f'<img src="{url}" alt="{line_source(block.alt)}" width="{room * block.width // 100}"'
        f' style="width:{block.width}%;border:0;border-radius:8px;vertical-align:top">'
    )
    if block.link.strip():
        link, has_link = link_source(app, block.link)
        href = only_if(has_link, f' href="{link}"')
        image = f"<a{href}>{image}</a>"
    return only_if(expression, f'<p style="margin:0 0 16px{_aligned(block.align)}">{image}</p>')


def _button(app: App, block: schemas.ButtonBlock) -> str:
    if not (block.label.strip() and block.url.strip()):
        raise BlockProblem(_("It needs a label and a link."))
    url, expression = link_source(app, block.url)
    side = {"start": "", "center": ' align="center"', "end": ' align="right"'}[block.align]
    return only_if(
        expression,
        f'<p style="margin:8px 0 20px{_aligned(block.align)}"><!--[if mso]>{TABLE}{side}><tr>'
        f'<td bgcolor="{FILL}" style="padding:12px 28px"><![endif]-->'
        f'<a class="n-button" href="{url}" style="display:inline-block;padding:12px 28px;'
        f"border-radius:8px;background-color:{FILL};color:{ON_FILL};font-size:16px;"
        f'line-height:20px;font-weight:bold;text-decoration:none">{line_source(block.label)}</a>'
        "<!--[if mso]></td></tr></table><![endif]--></p>",
    )


def _columns(app: App, columns: Sequence[Sequence[Block]]) -> str:
    """Inline blocks, which wrap on a narrow screen even where style sheets are dropped."""
    width = TEXT_WIDTH // len(columns)
    cells = []
    for number, column in enumerate(columns, 1):
        start = 0 if number == 1 else _COLUMN_PADDING
        end = 0 if number == len(columns) else _COLUMN_PADDING
        inner = "".join(_in_column(app, block, number, width - start - end) for block in column)
        cells.append(
            f'<!--[if mso]><td width="{width}" valign="top"><![endif]-->'
            '<div class="n-column" style="display:inline-block;vertical-align:top;'
            f'width:{100 // len(columns)}%;min-width:{width * 3 // 4}px">'
            f'<div style="padding:0 {end}px 0 {start}px">{inner}</div></div>'
            "<!--[if mso]></td><![endif]-->"
        )
    return (
        f'<div><!--[if mso]>{TABLE} width="100%"><tr><![endif]-->{"".join(cells)}'
        "<!--[if mso]></tr></table><![endif]--></div>"
    )


def _in_column(app: App, block: Block, column: int, width: int) -> str:
    try:
        return _source(app, block, width)
    except BlockProblem as problem:
        words = _("Column %(number)s, %(kind)s: %(problem)s")
        values = {"number": column, "kind": NAMES[block.type], "problem": problem}
        raise BlockProblem(words % values) from None
