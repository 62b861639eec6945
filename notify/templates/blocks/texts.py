"""Turns a block's texts and links into template source: escaped, with their tags kept."""

import json
import re
from collections.abc import Mapping
from html import escape

from django.utils.translation import gettext as _

from core.errors import Invalid
from core.models import App
from core.rendering.engine.syntax import Tag, has_tags, scan
from core.rendering.mail.block_marks import LINK
from core.rendering.mail.blocks import LINE
from core.validation.addresses import check_web_url
from core.validation.links import check_links

_MAIL_OR_PHONE = re.compile(r"(?:mailto|tel):[^\s<>\"\\]+")
_LINE_BREAKS = re.compile(r"[\r\n]+")
_GAP = "margin:0 0 16px"
# By the tag that is read: the tag that is written, and its attributes.
_KEPT = {
    **dict.fromkeys(("p", "div", "pre"), ("p", f' style="{_GAP}"')),
    **{f"h{level}": ("p", f' style="{_GAP};font-weight:bold"') for level in range(1, 7)},
    **dict.fromkeys(("strong", "b"), ("strong", "")),
    **dict.fromkeys(("em", "i"), ("em", "")),
    **dict.fromkeys(("del", "s"), ("del", "")),
    **{name: (name, f' style="{_GAP}"') for name in ("ul", "ol")},
    **{name: (name, "") for name in ("li", "u", "code")},
    "blockquote": (
        "blockquote",
        f' class="n-line" style="{_GAP};padding:0 16px;border-left:3px solid {LINE}"',
    ),
}
_UNSEEN = frozenset({"head", "script", "style", "template", "title"})


class BlockProblem(Exception):
    """What is wrong with one block, as a sentence."""


def line_source(text: str) -> str:
    """On one line, so that an error's line is the number of its block."""
    parts = []
    for piece in scan(_LINE_BREAKS.sub(" ", text)):
        if isinstance(piece, Tag):
            parts.append(_closed(piece).source.replace("\xa0", " "))  # Editors type hard spaces.
        elif isinstance(piece, str):
            parts.append(_escaped(piece))
        else:
            parts.append(escape(piece.source))
    return "".join(parts)


def link_source(app: App, url: str, *, is_image: bool = False) -> tuple[str, str]:
    """For an attribute; and the expression that gives it, if it has variables."""
    url = url.strip()
    if not has_tags(url):
        _check_fixed(app, url, is_image)
        return _escaped(url), ""
    parts: list[str] = []
    for piece in scan(_LINE_BREAKS.sub(" ", url).replace("\xa0", " ")):
        if isinstance(piece, str):
            parts.append(json.dumps(piece, ensure_ascii=False))
        elif isinstance(piece, Tag) and _closed(piece).prints:
            value = f"({''.join(piece.tokens).strip()} | trim)"
            # After the start, a value must not add a parameter or end the host.
            is_inside = parts and "urlencode" not in piece.words
            parts.append(f"({value} | urlencode)" if is_inside else value)
        else:
            raise BlockProblem(_("A link may hold variables, but no conditions or loops."))
    expression = f"({' ~ '.join(parts)}) | link"
    return f"{{{{ {expression} }}}}", expression


def rich_source(app: App, markup: str) -> str:
    """Only known tags are written, and no attribute of the author's but a checked `href`."""
    from core.rendering.engine.plain_text import parse_html  # lxml loads when it is first used.

    writer = _RichText(app)
    parse_html(markup, writer)
    source = writer.source()
    return f'<p style="{_GAP}">{source}</p>' if source and _GAP not in source else source


class _RichText:
    """An lxml parser target. It only takes notes, since the parser would reword an exception."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._parts: list[tuple[str, str]] = []  # Each is "text", "markup" or "link".
        self._open: list[tuple[str, bool]] = [("", False)]  # The end tag, and whether it is unseen.

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        is_unseen, end = self._open[-1][1] or tag in _UNSEEN, ""
        if is_unseen:
            pass
        elif tag == "br":
            self._parts.append(("markup", "<br>"))
        elif tag == "a" and attributes.get("href"):
            self._parts.append(("link", attributes["href"]))
            end = "</a>"
        elif tag in _KEPT:
            name, written = _KEPT[tag]
            self._parts.append(("markup", f"<{name}{written}>"))
            end = f"</{name}>"
        self._open.append((end, is_unseen))

    def end(self, tag: str) -> None:
        if end := self._open.pop()[0]:
            self._parts.append(("markup", end))

    def data(self, text: str) -> None:
        if self._open[-1][1]:
            return
        if self._parts and self._parts[-1][0] == "text":  # The parser cuts text at each entity.
            text = self._parts.pop()[1] + text
        self._parts.append(("text", text))

    def close(self) -> None:
        pass

    def source(self) -> str:
        if not any(kind == "text" and text.strip() for kind, text in self._parts):
            return ""
        writers = {"text": line_source, "markup": str, "link": self._link}
        return "".join(writers[kind](text) for kind, text in self._parts)  # type: ignore[operator]

    def _link(self, url: str) -> str:
        source, expression = link_source(self._app, url)
        href = f' href="{source}"'
        return f'<a{only_if(expression, href)} style="color:{LINK}">'


def only_if(expression: str, source: str) -> str:
    return f"{{% if {expression} %}}{source}{{% endif %}}" if expression else source


def _escaped(text: str) -> str:
    return escape(text).replace("{", "&#123;")  # With the next text, a brace could open a tag.


def _closed(tag: Tag) -> Tag:
    if not tag.closing:
        raise BlockProblem(_("A variable is not closed, or only a part of it is formatted."))
    return tag


def _check_fixed(app: App, url: str, is_image: bool) -> None:
    if _MAIL_OR_PHONE.fullmatch(url) and not is_image:
        return
    try:
        check_links(app, {"url": check_web_url(url)})
    except ValueError:
        problem = _("“%(url)s” is not a web address. One starts with https://.")
        raise BlockProblem(problem % {"url": url[:100]}) from None
    except Invalid:
        problem = _("This app does not allow links to “%(url)s”.")
        raise BlockProblem(problem % {"url": url[:100]}) from None
