"""Compiles what is saved into what is rendered: it includes partials, and turns MJML and blocks
into HTML.

The result is stored beside the source, so that a send does none of this work.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from django.utils.translation import gettext as _

from core.content import MAX_BODY_BYTES, MAX_HTML_BYTES, fields_for
from core.errors import Invalid
from core.models import App
from core.rendering import RenderFailure, check_sources, sandbox
from core.rendering.engine.compiler.line_marks import as_written
from core.rendering.engine.limits import Fault
from core.rendering.mail.block_marks import is_blocks
from core.rendering.sources import map_sources
from core.rendering.variables import reads_of
from core.vocabulary import Channel
from notify.templates.blocks.markup import at_block, blocks_html
from notify.templates.includes import Includer
from notify.templates.models import Layout, Partial, TemplateVersion

MAX_COMPILED_BYTES = 8 * 1024 * 1024  # Of all of a template's locales.

_AT_LINE = re.compile(r"line (\d+): (.*)", re.DOTALL)


class _Compiler:
    def __init__(self, app: App) -> None:
        self._app = app
        self._includer = Includer(app)
        self._bytes_added = 0

    @property
    def partials(self) -> list[str]:
        return sorted(self._includer.used)

    def expanded(self, fields: Mapping[str, Any], *, partial: str = "") -> dict[str, Any]:
        """With their partials. Raises `Invalid` for each syntax error."""
        sources: dict[str, str] = {}

        def expand(path: str, source: str) -> str:
            is_markup = partial or path.endswith(("html", "mjml"))
            limit = MAX_HTML_BYTES if is_markup else MAX_BODY_BYTES
            try:
                sources[path] = self._includer.expand(source, limit=limit, partial=partial)
            except Fault as fault:
                raise Invalid.field(path, _at_line(fault)) from None
            return self._counted(path, source, sources[path])

        expanded: dict[str, Any] = map_sources(fields, expand)
        problems = {}
        for failure in check_sources(expanded):
            path = str(failure.field)
            fault = as_written(Fault(failure.reason, failure.line), sources[path])
            problems[path] = [_at_line(fault)]
        if problems:
            raise Invalid.fields(problems)
        return expanded

    def html_of(self, path: str, mjml: str) -> str:
        [html] = sandbox.run("mjml", [mjml])
        if isinstance(html, RenderFailure):
            raise Invalid.field(path, html.at_line)
        return self._counted(path, mjml, html)

    def html_of_blocks(self, path: str, blocks: list[Any], *, is_layout: bool = False) -> str:
        """With its partials."""
        source = blocks_html(self._app, blocks, path, is_layout=is_layout)
        with _naming_blocks(path, blocks):
            self._counted(path, "", source)
            return str(self.expanded({"html": source})["html"])

    def _counted(self, path: str, before: str, after: str) -> str:
        self._bytes_added += len(after.encode()) - len(before.encode())
        if self._bytes_added > MAX_COMPILED_BYTES:
            problem = f"Partials and MJML may add at most {MAX_COMPILED_BYTES >> 20} MiB in all."
            raise Invalid.field(path, f"{problem} Blocks count too.")
        return after


def compile_version(app: App, version: TemplateVersion) -> None:
    """Sets `compiled` and `partials`, and saves nothing. So do the two below."""
    compiler = _Compiler(app)
    written = deepcopy(version.locales)
    blocks = {path: own.pop("blocks") for path, own in _with_markup(written) if "blocks" in own}
    locales = compiler.expanded({"locales": written})["locales"]
    for path, fields in _with_markup(locales):
        if "mjml" not in fields and path not in blocks:
            continue
        if mjml := fields.pop("mjml", None):
            fields["html"] = compiler.html_of(f"{path}.mjml", mjml)
        elif blocks.get(path):
            fields["html"] = compiler.html_of_blocks(f"{path}.blocks", blocks[path])
        else:  # In an override, null hides the shared markup.
            fields.setdefault("html", None)
    for content in locales.values():
        _leave_text_part_to_blocks(content)
    version.compiled = None if locales == version.locales else locales
    version.partials = compiler.partials


def compile_layout(app: App, layout: Layout) -> None:
    compiler = _Compiler(app)
    field = "mjml" if layout.mjml else "html"
    if layout.blocks:
        if not any(block["type"] == "content" for block in layout.blocks):
            raise Invalid.field("blocks", _("A layout needs the block for the message."))
        source = compiler.html_of_blocks("blocks", layout.blocks, is_layout=True)
    else:
        source = compiler.expanded({field: layout.mjml or layout.html})[field]
    if layout.mjml:
        source = compiler.html_of(field, source)
    if "content" not in reads_of([source]):
        raise Invalid.field(field, "A layout needs {{ content }}, where the message goes.")
    layout.compiled = "" if source == layout.html else source
    layout.partials = compiler.partials


def compile_partial(app: App, partial: Partial) -> None:
    compiler = _Compiler(app)
    partial.compiled = blocks_html(app, partial.blocks) if partial.blocks else ""
    with _naming_blocks("blocks", partial.blocks):
        compiler.expanded({"source": partial.compiled or partial.source}, partial=partial.code)
    partial.partials = compiler.partials


def _with_markup(locales: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The fields that may have MJML or blocks, each with its path."""
    for locale, content in locales.items():
        yield f"locales.{locale}", content
        if (email := (content.get("overrides") or {}).get("email")) is not None:
            yield f"locales.{locale}.overrides.email", email


def _leave_text_part_to_blocks(content: dict[str, Any]) -> None:
    """The shared body is for the other channels, and may say far less than the mail does."""
    if content.get("body") and is_blocks(fields_for(Channel.EMAIL, content).get("html")):
        overrides = content["overrides"] = content.get("overrides") or {}
        overrides["email"] = {"body": None} | (overrides.get("email") or {})


@contextmanager
def _naming_blocks(path: str, blocks: list[Any]) -> Iterator[None]:
    """An error names a line of the compiled source, which is the number of a block."""
    try:
        yield
    except Invalid as error:
        if not blocks:
            raise
        [[problem, *_others]] = error.details.values()
        raise Invalid.field(path, with_block_named(problem, blocks)) from None


def with_block_named(problem: str, blocks: list[Any]) -> str:
    if not (found := _AT_LINE.fullmatch(problem)):
        return problem
    number = min(int(found[1]), len(blocks))
    return at_block(number, blocks[number - 1]["type"], found[2])


def _at_line(fault: Fault) -> str:
    return RenderFailure(fault.message, line=fault.line).at_line
