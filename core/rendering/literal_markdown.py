"""Literal Markdown bodies: converted in the sandbox once, then cached in this process."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from core.content import fields_for
from core.errors import Invalid
from core.models import App
from core.rendering import sandbox
from core.rendering.failures import RenderFailure
from core.rendering.output_checks import fit_text_part
from core.rendering.sized_cache import SizedCache
from core.validation.links import check_links
from core.vocabulary import Channel

MAX_CACHED_CHARACTERS = 8_000_000
_CHARACTERS_FOR_AN_ENTRY = 500  # About what its objects take.


@dataclass(frozen=True, slots=True)
class Converted:
    text: str
    html: str
    commonmark: str
    links: list[str]


_cache = SizedCache[Converted](MAX_CACHED_CHARACTERS)


def markdown_in(fields: Mapping[str, Any]) -> str | None:
    """The body of one channel's fields, if it is Markdown."""
    return (fields.get("body") or None) if fields.get("format") == "markdown" else None


def convert(sources: Iterable[str]) -> dict[str, Converted | RenderFailure]:
    """One call to the sandbox for all that are not cached."""
    cached = {source: _cache.get(source) for source in sources}
    results: dict[str, Converted | RenderFailure] = {s: c for s, c in cached.items() if c}
    missing = [source for source in cached if source not in results]
    for source, answer in zip(missing, sandbox.run("markdown", missing), strict=True):
        if isinstance(answer, RenderFailure):
            results[source] = answer
        else:
            results[source] = body = Converted(**answer | {"text": fit_text_part(answer["text"])})
            texts = (source, body.text, body.html, body.commonmark, *body.links)
            _cache.put(source, body, _CHARACTERS_FOR_AN_ENTRY + sum(map(len, texts)))
    return results


def plain_text(source: str) -> str:
    body = convert([source])[source]
    return source if isinstance(body, RenderFailure) else body.text


def check_markdown(app: App, content: Mapping[str, Any]) -> None:
    """Raise `Invalid` for literal Markdown that passes a limit, or has a link not allowed."""
    overrides = content.get("overrides") or {}
    sources: dict[str, str] = {}
    for channel in ("", *overrides):
        if is_checked(channel, content) and (source := markdown_in(fields_for(channel, content))):
            is_own = "body" in (overrides.get(channel) or {})
            path = f"content.overrides.{channel}.body" if is_own else "content.body"
            sources.setdefault(source, path)
    for source, body in (convert(sources) if sources else {}).items():
        if isinstance(body, RenderFailure):
            raise Invalid.field(sources[source], f"Cannot be shown: {body.reason}.")
        if app.link_hosts:
            check_body_links(app, body.links, sources[source])


def is_checked(channel: str | None, content: Mapping[str, Any]) -> bool:
    """Markdown for chat alone is as free as any chat text: it may link anywhere."""
    return channel != Channel.CHAT or content.get("format") == "markdown"


def check_body_links(app: App, links: Iterable[str], path: str) -> None:
    for link in links:
        try:
            check_links(app, {"url": link})
        except Invalid as error:
            raise Invalid.field(path, error.details["content.url"][0]) from None
