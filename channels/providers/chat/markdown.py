"""Reads a sender's Markdown into styled text. No platform ever sees the source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from channels.providers.chat.text import Span, Style, Text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

# A link must fit in one chunk on the tightest platform, beside some of its label.
MAX_LINK_LENGTH = 1_000
LINK_SCHEMES = ("https://", "http://")

# A body that is all markup takes seconds to read, and would hold up its queue.
MARKS = "*_~`[<>\n"
MAX_MARKS = 4_000
ESCAPED = re.compile(r"\\.")  # Text, such as a template's values, and quick to read.
MAX_NESTING = 40

STYLES = {
    "strong": Style.BOLD,
    "heading": Style.BOLD,
    "em": Style.ITALIC,
    "s": Style.STRIKE,
    "code_inline": Style.CODE,
    "code_block": Style.CODE_BLOCK,
    "fence": Style.CODE_BLOCK,
}
FIXED_TEXTS = {"softbreak": "\n", "hardbreak": "\n", "hr": "———"}


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING})
    return parser.enable("strikethrough")


def parse_markdown(source: str) -> Text | None:
    """None for a source with more markup than any real message has."""
    from markdown_it.tree import SyntaxTreeNode

    if sum(map(ESCAPED.sub("", source).count, MARKS)) > MAX_MARKS:
        return None
    tokens = _parser().parse(source)
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        return None  # The parser has dropped what lay deeper.
    try:
        spans = list(_blocks(SyntaxTreeNode(tokens).children, "\n\n", indent=""))
    except RecursionError:
        # The parser's nesting limit does not cover emphasis.
        return None
    runs = groupby((span for span in spans if span.text), key=lambda span: replace(span, text=""))
    return Text(tuple(replace(look, text="".join(s.text for s in run)) for look, run in runs))


def _blocks(nodes: Sequence["SyntaxTreeNode"], gap: str, indent: str) -> Iterator[Span]:
    for position, node in enumerate(nodes):
        if position:
            yield Span(gap + indent)
        if node.type in ("bullet_list", "ordered_list"):
            yield from _blocks(node.children, "\n", indent)
        elif node.type == "list_item":
            yield Span(f"{node.info}. " if node.info else "• ")
            yield from _blocks(node.children, "\n", indent + "  ")
        elif node.type == "blockquote":
            yield Span("> ")
            yield from _blocks(node.children, "\n", indent + "> ")
        else:
            yield from _inline(node, Span(""))


def _inline(node: "SyntaxTreeNode", look: Span) -> Iterator[Span]:
    if style := STYLES.get(node.type):
        look = replace(look, styles=look.styles | {style})
    target = str(node.attrs.get("href") or node.attrs.get("src") or "")
    if target.startswith(LINK_SCHEMES) and len(target) <= MAX_LINK_LENGTH:
        look = replace(look, link=target)

    for child in node.children:
        yield from _inline(child, look)
    if not node.children:
        yield replace(look, text=FIXED_TEXTS.get(node.type) or node.content.rstrip("\n") or target)
    elif target and look.link != target and target != node.children[0].content:
        yield Span(f" ({target})")
