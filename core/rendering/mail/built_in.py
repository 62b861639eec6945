"""The built-in layout: one branded column, joined from strings around content that is rendered.

It runs for each recipient of a broadcast, so what they share is built once and cached.
"""

import re
from functools import lru_cache
from html import escape
from typing import NamedTuple

from core.content import ChannelContent
from core.rendering.mail import blocks
from core.rendering.mail.block_marks import STACKED_COLUMNS
from core.rendering.mail.blocks import FONT, INK, MUTED, TABLE, TEXT, Look
from core.rendering.mail.extras import readable
from core.rendering.mail.palette import DARK_SURFACE, palette_of
from core.rendering.mail.stored_layout import EXTRAS
from core.rendering.mail.words import Words, direction_of

PAGE, DARK_PAGE = "#f1f2f6", "#101116"
WIDTH, LOGO_HEIGHT = 600, 36
PREHEADER_LENGTH = 140

_BODY_START = re.compile(r"<body\b[^<>]*>", re.IGNORECASE)
_BODY_END = re.compile(r"</body\s*>", re.IGNORECASE)
_HEAD_STYLES = re.compile(
    r"<!--\[if.*?(?:-->|\Z)|<!--<!\[endif]-->|<style\b.*?(?:</style\s*>|\Z)|<link\b[^<>]*>",
    re.IGNORECASE | re.DOTALL,
)
_DOCUMENT_TAGS = re.compile(r"<!doctype[^<>]*>|</?(?:html|head)\b[^<>]*>", re.IGNORECASE)
_SETS_COLORS = re.compile(r"(?:color|background)\s*[:=]", re.IGNORECASE)
_HEADING = re.compile(r"<h1\b", re.IGNORECASE)


class Brand(NamedTuple):
    name: str | None = None
    logo_url: str | None = None
    color: str | None = None
    footer: str | None = None


def wrap(
    content: ChannelContent,
    brand: Brand,
    words: Words,
    *,
    language: str,
    unsubscribe_url: str | None,
    is_own_html: bool,
    view_url: str = "",
    is_blocks: bool = False,
    has_inner_layout: bool = False,
) -> str:
    """`content.html`, if there is any, is its author's own or what Markdown gave.

    With `has_inner_layout` it is in a layout of blocks already, which places the title itself.
    """
    title, text = content.title or "", content.body or content.summary or ""
    look = Look(palette_of(brand.color).light, words, direction_of(f"{title} {text[:300]}"))
    styles, linked, has_dark_mode = "", "", True
    if content.html and (is_blocks or has_inner_layout):
        inner = content.html
        styles = STACKED_COLUMNS if "n-column" in inner else ""
        has_dark_mode = is_blocks or not is_own_html
        linked = readable(inner) if content.action or content.card or unsubscribe_url else ""
    elif content.html and is_own_html:
        styles, inner = _styles_and_body(content.html)
        # Its own dark text would vanish on a dark surface.
        has_dark_mode = not _SETS_COLORS.search(content.html)
        linked = readable(inner) if content.action or content.card or unsubscribe_url else ""
    elif content.html:
        inner = blocks.styled(content.html, look)
    else:
        inner = blocks.paragraphs(text, look) if text else ""
    if content.image_url and content.image_url not in linked:
        inner = blocks.image(content.image_url) + inner
    if not (has_inner_layout or (content.html and _HEADING.search(inner))):
        inner = (
            f'<h1 class="n-ink" style="margin:0 0 16px;font-size:24px;line-height:32px;'
            f'color:{INK}">{escape(title)}</h1>\n{inner}'
        )
    if content.action or content.card:
        before, _mark, after = inner.partition(EXTRAS)
        inner = before + blocks.card_and_buttons(content, look, linked) + after
    link = ""
    if unsubscribe_url and unsubscribe_url not in linked:
        link = (
            f'<p><a class="n-muted" href="{escape(unsubscribe_url)}"'
            f' style="color:{MUTED}">{escape(words.unsubscribe)}</a></p>'
        )
    if view_url:
        link = (
            f'<p><a class="n-muted" href="{escape(view_url)}" data-no-track'
            f' style="color:{MUTED}">{escape(words.view)}</a></p>{link}'
        )
    head, top, bottom = _frame(brand, language, look.direction, has_dark_mode)
    # A provider puts the `summary` there, if there is one.
    preheader = "" if content.summary else _first_words(text)
    return (
        f"{head}<title>{escape(title)}</title>{styles}</head>\n"
        f'<body class="n-page" style="margin:0;padding:0;background-color:{PAGE}">'
        f'<div style="display:none">{escape(preheader)}{_PREHEADER_END}</div>\n'
        f"{top}{inner}{bottom}{link}{_END}"
    )


def signature(brand: Brand) -> str:
    """The end of the text part. Without a postal address there is none."""
    return "\n".join(filter(None, ("\n\n-- ", brand.name, brand.footer))) if brand.footer else ""


def _first_words(text: str) -> str:
    return " ".join(word for word in text[:PREHEADER_LENGTH].split() if "://" not in word)


def _styles_and_body(markup: str) -> tuple[str, str]:
    """A whole document gives up its frame, and keeps its style sheets."""
    if not (start := _BODY_START.search(markup)):
        return "", _DOCUMENT_TAGS.sub("", markup)
    end = _BODY_END.search(markup, start.end())
    styles = "".join(_HEAD_STYLES.findall(markup, 0, start.start()))
    attributes = start[0][len("<body") :]
    return styles, f"<div{attributes}{markup[start.end() : end.start() if end else None]}</div>"


# Blank characters, so that a mail list's preview does not run on into the brand and the title.
_PREHEADER_END = "&zwnj;&nbsp;" * 40
_END = (
    "</td></tr></table>\n<!--[if mso]></td></tr></table><![endif]-->"
    "</td></tr></table></body></html>\n"
)


@lru_cache(maxsize=256)
def _frame(
    brand: Brand, language: str, direction: str, has_dark_mode: bool
) -> tuple[str, str, str]:
    """The start of the head, all before the content, and all between that and the link."""
    start = "right" if direction == "rtl" else "left"
    # Web mail drops the attributes of `html`, so the outer table repeats them.
    where = f'lang="{escape(language)}" dir="{direction}"'
    head = (
        f'<!doctype html>\n<html {where}><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width,initial-scale=1">\n'
        '<meta name="x-apple-disable-message-reformatting">\n'
        f'<meta name="color-scheme" content="{"light dark" if has_dark_mode else "only light"}">\n'
        "<!--[if mso]><style>td,a,p{font-family:Arial,sans-serif !important}</style><![endif]-->\n"
        "<style>@media (max-width:480px){.n-outer{padding:20px 10px !important}"
        ".n-card{padding:26px 20px 12px !important}}</style>\n"
        f"{_dark_styles(brand) if has_dark_mode else ''}"
    )
    fill = palette_of(brand.color).light.fill
    top = (
        f'{TABLE} width="100%" class="n-page" bgcolor="{PAGE}" {where}><tr>'
        '<td class="n-outer" align="center" style="padding:36px 16px">\n'
        f'<!--[if mso]>{TABLE} width="{WIDTH}"><tr><td><![endif]-->\n'
        f'{TABLE} width="100%" style="max-width:{WIDTH}px;table-layout:fixed">'
        f"{_masthead(brand, start)}\n"
        f'<tr><td class="n-card" align="{start}" bgcolor="#ffffff" style="padding:36px 40px 22px;'
        f"border-top:4px solid {fill};border-radius:12px;font-family:{FONT};font-size:16px;"
        f'line-height:1.6;color:{TEXT};word-break:break-word">\n'
    )
    about = "<br>".join(blocks.lines(each) for each in (brand.name, brand.footer) if each)
    bottom = (
        '</td></tr>\n<tr><td class="n-muted" align="center" style="padding:12px 20px 0;'
        f'font-family:{FONT};font-size:13px;line-height:20px;color:{MUTED}">'
    ) + (about and f"<p>{about}</p>")
    return head, top, bottom


def _masthead(brand: Brand, start: str) -> str:
    name = blocks.lines(brand.name or "")
    if brand.logo_url:
        # Dark mode gives it a white ground, since most logos are drawn for one.
        name = (
            f'<img class="n-logo" src="{escape(brand.logo_url)}"'
            f' alt="{escape(brand.name or "")}" height="{LOGO_HEIGHT}"'
            ' style="max-width:90%;border:0;vertical-align:middle">'
        )
    return name and (
        f'<tr><td class="n-ink" align="{start}" style="padding:0 4px 20px;font-family:{FONT};'
        f'font-size:20px;line-height:28px;font-weight:bold;color:{INK}">{name}</td></tr>'
    )


def _dark_styles(brand: Brand) -> str:
    """In a sheet of their own: a program that cannot read one rule may drop its whole sheet."""
    dark = palette_of(brand.color).dark
    rules = {
        "page": f"background-color:{DARK_PAGE}",
        "card": f"background-color:{DARK_SURFACE};color:#d3d6e0;border-color:{dark.fill}",
        "wash": "background-color:#272a35",
        "line": "border-color:#3a3e4d",
        "ink": "color:#f4f5f9",
        "muted": "color:#a3a9ba",
        "card a": f"color:{dark.link}",
        "card a.n-ink": "color:#f4f5f9",
        "card a.n-button": (
            f"background-color:{dark.fill};border-color:{dark.fill};color:{dark.on_fill}"
        ),
        "logo": f"background-color:#fff;padding:6px 10px;border-radius:8px;color:{INK}",
    }
    sheet = "\n".join(
        f".n-{name}{{{style.replace(';', ' !important;')} !important}}"
        for name, style in rules.items()
    )
    return f"<style>@media (prefers-color-scheme:dark){{\n{sheet}}}</style>\n"
