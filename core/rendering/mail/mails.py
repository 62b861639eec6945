"""Renders a snapshot as the email that each reader gets. Workers and previews both call this."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from core.content import ChannelContent
from core.models.rows import AnySnapshot
from core.rendering.failures import RenderFailure
from core.rendering.mail import block_marks, blocks, built_in, extras
from core.rendering.mail.palette import palette_of
from core.rendering.mail.stored_layout import EXTRAS, email_fields, with_stored_layout
from core.rendering.mail.unsubscribe_footer import at_end_of_body, text_with_link, with_footer
from core.rendering.mail.words import Words, direction_of, words_for
from core.rendering.render import render
from core.vocabulary import Channel


class Reader(NamedTuple):
    values: Mapping[str, Any] | None = None
    unsubscribe_url: str | None = None
    locale: str = ""


class RenderedMail(NamedTuple):
    content: ChannelContent
    degraded_reason: str = ""


def render_mails(
    snapshot: AnySnapshot, readers: Sequence[Reader], app_locale: str, *, is_broadcast: bool
) -> list[RenderedMail | RenderFailure]:
    """A result for each reader. Broadcasts and the built-in layout show the link in both parts."""
    values = [
        {**(own or {}), "unsubscribe_url": url} if url else own for own, url, _locale in readers
    ]
    contents = render(with_stored_layout(snapshot, Channel.EMAIL), Channel.EMAIL, values)
    finisher = _Finisher(snapshot, app_locale, is_broadcast)
    return [
        content if isinstance(content, RenderFailure) else finisher.finish(content, reader)
        for content, reader in zip(contents, readers, strict=True)
    ]


def render_mail(
    snapshot: AnySnapshot, reader: Reader, app_locale: str, *, is_broadcast: bool = False
) -> ChannelContent | RenderFailure:
    (mail,) = render_mails(snapshot, [reader], app_locale, is_broadcast=is_broadcast)
    return mail if isinstance(mail, RenderFailure) else mail.content


class _Finisher:
    """All that is the same for every reader of one snapshot."""

    def __init__(self, snapshot: AnySnapshot, app_locale: str, is_broadcast: bool) -> None:
        settings = snapshot.app_settings
        self._brand = built_in.Brand(**settings.get("brand", {}))
        self._is_built_in = settings.get("built_in_layout", False)
        html = email_fields(snapshot).get("html")
        self._is_own_html = bool(html)
        self._is_blocks = block_marks.is_blocks(html)
        self._has_blocks = block_marks.has_blocks(html) or block_marks.has_blocks(snapshot.layout)
        # Only a layout of blocks stands inside the built-in one.
        self._has_inner_layout = self._is_built_in and bool(snapshot.layout)
        self._is_broadcast = is_broadcast
        self._view_url = settings.get("view_url", "")
        self._send_locale = settings.get("send_locale")
        self._content_locale, self._app_locale = snapshot.locale, app_locale

    def finish(self, content: ChannelContent, reader: Reader) -> RenderedMail:
        locale = self._send_locale or reader.locale or (reader.values or {}).get("_locale", "")
        words = words_for(locale, self._content_locale, self._app_locale)
        if self._has_blocks and content.html:
            colored = block_marks.branded(content.html, palette_of(self._brand.color).light)
            content = content.model_copy(update={"html": colored})
        has_extras, reason = content.action or content.card, ""
        if has_extras:
            as_written = self._is_own_html and not self._is_built_in
            reason = extras.left_out(content, content.html if as_written else None)
        text = content.body or content.summary or content.title or ""
        if has_extras:
            text = extras.with_extras(text, content)
        link = reader.unsubscribe_url if self._is_broadcast or self._is_built_in else None
        if self._is_built_in:
            markup = built_in.wrap(
                content,
                self._brand,
                words,
                language=self._content_locale or locale or self._app_locale,
                unsubscribe_url=link,
                is_own_html=self._is_own_html,
                view_url=self._view_url,
                is_blocks=self._is_blocks,
                has_inner_layout=self._has_inner_layout,
            )
            if self._view_url:
                text += f"\n\n{words.view}{words.colon}{self._view_url}"
            text += built_in.signature(self._brand)
            text = text_with_link(text, link, words) if link else text
            return RenderedMail(content.model_copy(update={"body": text, "html": markup}), reason)
        if has_extras:
            html = content.html
            if html and not self._is_own_html:
                html = self._with_buttons(html, content, words)
            content = content.model_copy(update={"body": text, "html": html})
        return RenderedMail(with_footer(content, link, words) if link else content, reason)

    def _with_buttons(self, markup: str, content: ChannelContent, words: Words) -> str:
        """For HTML that Notify made of the body, alone or in the app's own layout."""
        direction = direction_of(f"{content.title} {content.body or ''}")
        look = blocks.Look(palette_of(self._brand.color).light, words, direction)
        added = blocks.card_and_buttons(content, look)
        if EXTRAS in markup:
            return markup.replace(EXTRAS, added, 1).replace(EXTRAS, "")
        return at_end_of_body(markup, added)
