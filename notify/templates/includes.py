"""Replaces each `{% include "name" %}` with that partial's source, between line marks."""

import re
from collections.abc import Iterator

from core.content import MAX_HTML_BYTES
from core.models import App
from core.rendering.engine.compiler.line_marks import Origin
from core.rendering.engine.syntax import Tag, scan
from notify.templates.models import Partial

MAX_INCLUDE_DEPTH = 5
MAX_INCLUDES = 200  # In one text, with those of its partials.

_QUOTED_CODE = re.compile(r"""(["'])([\w.:-]{1,100})\1""")


class Includer:
    """Expands the texts of one template, layout or partial. Raises `Fault`, with the line."""

    def __init__(self, app: App) -> None:
        self.used: set[str] = set()
        self._partials = Partial.objects.filter(app=app)
        self._sources: dict[str, str | None] = {}
        self._count = 0

    def expand(self, source: str, *, limit: int = MAX_HTML_BYTES, partial: str = "") -> str:
        """`partial` is the code of the one whose source this is."""
        if "include" not in source:
            return source
        self._count = size = 0
        parts = []
        for origin, text in self._parts(source, Origin(1), (partial,)):
            size += len(text.encode()) if origin else 0
            if origin and size > limit:
                raise origin.fault(f"with its partials, this is longer than {limit >> 10} KiB")
            parts.append(text)
        return "".join(parts)

    def _parts(
        self, source: str, origin: Origin, chain: tuple[str, ...]
    ) -> Iterator[tuple[Origin | None, str]]:
        """Each piece with its origin, which is None for a mark."""
        for piece in scan(source):
            text = piece if isinstance(piece, str) else piece.source
            after = origin.after(text.count("\n"))
            if isinstance(piece, Tag) and piece.statement == "include":
                code, included = self._partial(piece, origin, chain)
                start = Origin(origin.line, code, 1)
                yield None, start.mark(trims=piece.opening.endswith("-"))
                yield from self._parts(included, start, (*chain, code))
                yield None, after.mark()
                if piece.closing.startswith("-"):
                    yield None, "{# -#}"
            else:
                yield origin, text
            origin = after

    def _partial(self, tag: Tag, origin: Origin, chain: tuple[str, ...]) -> tuple[str, str]:
        if not (code := _code_in(tag)):
            raise origin.fault('`include` takes just the code of a partial: {% include "footer" %}')
        if code in chain:
            cycle = " > ".join([*chain[chain.index(code) :], code])
            raise origin.fault(f"a partial cannot include itself: {cycle}")
        if len(chain) > MAX_INCLUDE_DEPTH:
            raise origin.fault(f"partials may be nested at most {MAX_INCLUDE_DEPTH} deep")
        self._count += 1
        if self._count > MAX_INCLUDES:
            raise origin.fault(f"a text may include partials at most {MAX_INCLUDES} times")
        if code not in self._sources:
            found = self._partials.filter(code=code).values_list("compiled", "source").first()
            self._sources[code] = (found[0] or found[1]) if found else None
        if (source := self._sources[code]) is None:
            raise origin.fault(f"there is no partial `{code}`")
        self.used.add(code)
        # As in Jinja, less the line break that ends a file.
        source = source.removesuffix("\n").removesuffix("\r")
        # With the mark that follows, a last brace would open a tag.
        return code, source[:-1] + '{{ "{" }}' if source.endswith("{") else source


def included_in(source: str) -> list[str]:
    """The codes that a source names itself."""
    tags = (tag for tag in scan(source) if isinstance(tag, Tag) and tag.statement == "include")
    return [code for tag in tags if (code := _code_in(tag))]


def _code_in(tag: Tag) -> str | None:
    quoted = _QUOTED_CODE.fullmatch(" ".join(tag.words[1:]))
    return quoted[2] if quoted and tag.closing else None
