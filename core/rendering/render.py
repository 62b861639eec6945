"""Renders a snapshot for one channel and many recipients. The result depends on nothing else."""

import html
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson

from core.content import MAX_BODY_BYTES, ChannelContent, fields_for
from core.errors import Invalid
from core.models import App
from core.models.rows import AnySnapshot
from core.rendering import sandbox
from core.rendering.engine.syntax import has_tags
from core.rendering.failures import RenderFailure
from core.rendering.literal_markdown import check_body_links, convert, is_checked, markdown_in
from core.rendering.output_checks import (
    fit_summary,
    fit_text_part,
    fit_title,
    without_empty_addresses,
)
from core.rendering.sources import map_sources, sources_in
from core.rendering.values import NOBODY
from core.rendering.variables import keep_read, reads_of
from core.schemas import parse
from core.validation.asset_urls import FILENAME, assets_url
from core.validation.links import check_links
from core.vocabulary import Channel

Rendered = ChannelContent | RenderFailure
Values = Sequence[Mapping[str, Any] | None]  # One item for each recipient.

# Bounds the sandbox's memory, and how long one caller keeps it.
BATCH_SIZE = 500

_UNSHOWN: dict[str | None, set[str]] = {
    Channel.IN_APP: {"html"},
    Channel.EMAIL: {"icon_url"},
    Channel.SMS: {"html", "summary", "icon_url", "image_url"},
    Channel.WECHAT: {"html", "summary", "icon_url", "image_url"},
    Channel.PUSH: {"html"},
    Channel.CHAT: {"html"},
}
NEEDS_TITLE = (Channel.IN_APP, Channel.EMAIL, Channel.PUSH)
_WITH_BODY_HTML = (Channel.IN_APP, Channel.WEBHOOK)
_PLAIN_TEXTS = ("title", "summary", "body")


def render(snapshot: AnySnapshot, channel: str | None, values: Values) -> list[Rendered]:
    """A result for each of `values`. With no channel: every field, and no override.

    Raises `Unavailable` when no sandbox process can be had, which is worth another try.
    """
    if not snapshot.is_template:
        return [_literal(snapshot, channel)] * len(values)
    return _render_template(snapshot, channel, values, with_markup=True)


def render_each(
    pairs: Sequence[tuple[AnySnapshot, Mapping[str, Any] | None]], channel: str
) -> list[Rendered]:
    """As `render` of each snapshot with its one set of values, in one call to the sandbox."""
    plans: dict[int, _Plan] = {}
    for at, (snapshot, _) in enumerate(pairs):
        if snapshot.is_template:
            with suppress(Invalid):
                plans[at] = _Plan(snapshot, channel, with_markup=True)
    items = [plan.item_for(pairs[at][1]) for at, plan in plans.items()]
    answers = zip(plans.items(), sandbox.run("render_each", items), strict=True)
    # A failure is tried again alone: after a few crashes, the sandbox gives up on a whole call.
    done = {
        at: plan.read([answer])[0]
        for (at, plan), answer in answers
        if not isinstance(answer, RenderFailure)
    }
    return [
        done[at] if at in done else render(snapshot, channel, [values])[0]
        for at, (snapshot, values) in enumerate(pairs)
    ]


def find_failures(
    snapshot: AnySnapshot, channel: str, values: Values
) -> list[RenderFailure | None]:
    """Where `render` would fail. It holds no HTML, so it suits thousands of recipients at once."""
    if not snapshot.is_template:
        return [None] * len(values)
    failures: list[RenderFailure | None] = []
    for start in range(0, len(values), BATCH_SIZE):
        batch = values[start : start + BATCH_SIZE]
        results = _render_template(snapshot, channel, batch, with_markup=False)
        failures += [result if isinstance(result, RenderFailure) else None for result in results]
    return failures


def _render_template(
    snapshot: AnySnapshot, channel: str | None, values: Values, *, with_markup: bool
) -> list[Rendered]:
    try:
        plan = _Plan(snapshot, channel, with_markup=with_markup)
    except Invalid as error:
        return [_failure(error)] * len(values)
    return plan.render(values)


def _literal(snapshot: AnySnapshot, channel: str | None) -> ChannelContent:
    fields = fields_for(channel or "", snapshot.content)
    content = ChannelContent.model_validate(fields)
    if source := markdown_in(fields):
        content = content.model_copy(update=_from_markdown(source, channel, content.html))
    if channel == Channel.EMAIL and content.html and not content.body:
        return content.model_copy(update={"body": _text_part(content.html)})
    return content


def _from_markdown(source: str, channel: str | None, own_html: str | None) -> dict[str, Any]:
    body = convert([source])[source]
    if isinstance(body, RenderFailure):  # It is shown as it was written.
        return {} if channel == Channel.CHAT else {"format": "text"}
    if channel == Channel.CHAT:
        return {"body": body.commonmark or None}
    fields = {"format": "text", "body": body.text or None}
    if channel in _WITH_BODY_HTML:
        fields["body_html"] = body.html or None
    elif channel in (Channel.EMAIL, None):
        fields["html"] = own_html or body.html or None
    return fields


@lru_cache(maxsize=8)
def _text_part(markup: str) -> str:
    from core.rendering.engine.plain_text import text_of  # lxml loads only where mail is sent.

    return fit_text_part(text_of(markup))


@lru_cache(maxsize=64)
def _app_with(link_rules: bytes) -> App:
    """Building a model took half of a plan's time, and a page of messages makes twenty plans."""
    actions, link_hosts = orjson.loads(link_rules)
    return App(actions=actions, link_hosts=link_hosts)


def _failure(error: Invalid) -> RenderFailure:
    field, (problem, *_) = next(iter(error.details.items()))
    return RenderFailure(problem, field.removeprefix("content."))


class _Plan:
    """All that is the same for every recipient of one snapshot on one channel."""

    def __init__(self, snapshot: AnySnapshot, channel: str | None, *, with_markup: bool) -> None:
        self._channel = channel
        self._is_email = channel in (Channel.EMAIL, None)
        settings = snapshot.app_settings
        self._app = _app_with(
            orjson.dumps([settings.get("actions", []), settings.get("link_hosts", [])])
        )

        literal = dict(snapshot.overrides.get(channel or "") or {})
        unused = _UNSHOWN.get(channel, set()) | literal.keys()
        fields = fields_for(channel or "", snapshot.content)
        fields = {name: value for name, value in fields.items() if name not in unused}
        self._markdown = self._take_markdown(snapshot, fields, literal)
        markup = {
            "html": fields.pop("html", None) or "",
            "literal_html": literal.pop("html", None) or "",
            "layout": snapshot.layout if self._is_email else "",
        }
        self._templated = {name: value for name, value in fields.items() if sources_in(value)}
        fixed = {name: fields[name] for name in fields.keys() - self._templated.keys()} | literal
        check_links(self._app, fixed)
        self._fixed = parse(ChannelContent, fixed)

        self._texts = sources_in(self._templated)
        self._email = None
        if any(markup.values()) or (self._markdown and self._is_email):
            self._email = markup | {name: fixed.get(name) or "" for name in ("title", "body")}
        sources = [markup["html"], markup["layout"], *(source for _, source in self._texts)]
        if self._markdown and self._markdown["is_template"]:
            sources.append(self._markdown["source"])
        self._reads = reads_of(sources)
        reserved: dict[str, Any] = {
            "recipient": NOBODY,
            "_channel": channel,
            "_language": snapshot.locale,
            "_locale": snapshot.locale,
            "_timezone": settings.get("timezone"),
        }
        hosts = self._app.link_hosts
        reserved["_link_rules"] = hosts and {
            "hosts": hosts,
            "assets": re.escape(assets_url()) + FILENAME,
        }
        links = {"unsubscribe_url": "", "view_url": settings.get("view_url", "")}
        shared = keep_read(links | snapshot.variables, self._reads) | reserved
        self._request = {
            "texts": self._texts,
            "email": self._email,
            "markdown": self._markdown,
            "shared": orjson.Fragment(sandbox.encode(shared)),
            "with_markup": with_markup,
        }

    def _take_markdown(
        self, snapshot: AnySnapshot, fields: dict[str, Any], literal: dict[str, Any]
    ) -> dict[str, Any] | None:
        """Moves a Markdown body out of the fields, into its part of the sandbox's request."""
        source, is_literal = markdown_in(fields | literal), "body" in literal
        forms = ["commonmark"]
        if self._channel != Channel.CHAT:
            forms = ["text", "html"] if self._channel in _WITH_BODY_HTML else ["text"]
            fields.pop("format", None)
            literal.pop("format", None)
        if source is None:
            return None
        del (literal if is_literal else fields)["body"]
        if self._app.link_hosts and is_checked(self._channel, snapshot.content):
            forms.append("links")
        return {
            "source": source,
            "is_template": not is_literal and has_tags(source),
            "forms": forms,
            "max_bytes": MAX_BODY_BYTES,
        }

    def render(self, values: Values) -> list[Rendered]:
        """Recipients who differ in nothing that this channel reads share one rendering."""
        keys = [sandbox.encode(keep_read(own or {}, self._reads)) for own in values]
        distinct = list(dict.fromkeys(keys))
        results: dict[bytes, Rendered] = {}
        for start in range(0, len(distinct), BATCH_SIZE):
            batch = distinct[start : start + BATCH_SIZE]
            results.update(zip(batch, self._render_batch(batch), strict=True))
        return [results[key] for key in keys]

    def _render_batch(self, batch: list[bytes]) -> list[Rendered]:
        if not (self._texts or self._email or self._markdown):
            return [self._content({})] * len(batch)
        items = [orjson.Fragment(variables) for variables in batch]
        return self.read(sandbox.run("render", items, **self._request))

    def item_for(self, values: Mapping[str, Any] | None) -> dict[str, Any]:
        variables = sandbox.encode(keep_read(values or {}, self._reads))
        return self._request | {"variables": orjson.Fragment(variables)}

    def read(self, answers: Sequence[Any]) -> list[Rendered]:
        skeletons: dict[int, Any] = {}
        results: list[Rendered] = []
        for answer in answers:
            if isinstance(answer, RenderFailure):
                results.append(answer)
                continue
            fields = self._with_texts(answer["texts"])
            if forms := answer.get("markdown"):
                try:
                    check_body_links(self._app, forms.get("links", ()), "body")
                except Invalid as error:
                    results.append(_failure(error))
                    continue
                fields["body"] = forms.get("commonmark") or fit_text_part(forms.get("text", ""))
                fields["body_html"] = forms.get("html") or None
            if "html" in answer:  # Sent with the first answer that has this skeleton.
                skeletons[answer["skeleton"]] = answer
            if "skeleton" in answer:
                fields |= self._filled(skeletons[answer["skeleton"]], answer["slots"], fields)
            results.append(self._content(fields))
        return results

    def _with_texts(self, texts: list[str]) -> dict[str, Any]:
        remaining = iter(texts)
        fields: dict[str, Any] = map_sources(self._templated, lambda *_: next(remaining))
        return fields

    def _filled(self, skeleton: Any, slots: list[str], fields: dict[str, Any]) -> dict[str, str]:
        filled = {"html": _fill(skeleton["html"], [html.escape(value) for value in slots])}
        if self._is_email and not (fields.get("body") or self._fixed.body or "").strip():
            filled["body"] = fit_text_part(_fill(skeleton["text"], slots))
        return filled

    def _content(self, fields: dict[str, Any]) -> Rendered:
        # The usual fields are checked by hand: this runs for each recipient of a broadcast.
        title, summary, body = (fields.pop(n, getattr(self._fixed, n)) for n in _PLAIN_TEXTS)
        # The sandbox has measured a Markdown body, before its escapes were added.
        is_long = body and not self._markdown and len(body) * 4 > MAX_BODY_BYTES
        if is_long and len(body.encode()) > MAX_BODY_BYTES:
            return RenderFailure(f"the output is longer than {MAX_BODY_BYTES >> 10} KiB", "body")
        update = {
            "title": fit_title(title),
            "summary": fit_summary(summary),
            "body": body if body and not body.isspace() else None,
            "html": fields.pop("html", None),
            "body_html": fields.pop("body_html", None),
        }
        if fields:
            fields = without_empty_addresses(fields)
            try:
                checked = parse(ChannelContent, fields)
                check_links(self._app, fields)
            except Invalid as error:
                return _failure(error)
            update |= {name: getattr(checked, name) for name in fields}
        content = self._fixed.model_copy(update=update)
        return self._unless_empty(content)

    def _unless_empty(self, content: ChannelContent) -> Rendered:
        if content.title:
            return content
        if self._channel in NEEDS_TITLE:
            return RenderFailure(f"the title is empty, and {self._channel} needs one", "title")
        if content.body or content.card or content.provider_template:
            return content
        return RenderFailure("the title and the body are both empty", "title")


def _fill(skeleton: list[Any], slots: list[str]) -> str:
    parts = skeleton.copy()
    parts[1::2] = [slots[number] for number in skeleton[1::2]]
    return "".join(parts)
