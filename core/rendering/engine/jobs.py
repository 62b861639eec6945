"""The sandbox's jobs. Each is built from a request, then called for each of its items."""

from collections.abc import Callable
from typing import Any

from minijinja import safe

from .checks import check_source
from .compiler.mjml import compile_mjml
from .data import seal_each
from .environment import text_program
from .expressions import compile_expression, evaluate
from .html_skeleton import CONTENT, Pieces, Slots, html_program
from .limits import Fault, check_output_size

Job = Callable[[Any], Any]


class Render:
    """Renders one item to `texts`, and for an email also to a `skeleton` and its `slots`.

    A Markdown body comes back under `markdown`, in the forms that the request names.
    """

    def __init__(self, request: dict[str, Any]) -> None:
        self._texts: list[tuple[str, str]] = request["texts"]
        self._email: dict[str, str] | None = request["email"]
        self._markdown: dict[str, Any] | None = request["markdown"]
        self._shared = seal_each(request["shared"])
        self._with_markup = request["with_markup"]
        self._skeletons: dict[Pieces, int] = {}
        self._field = ""

    def __call__(self, variables: dict[str, Any]) -> dict[str, Any]:
        context = self._shared | seal_each(variables)
        try:
            texts = []
            for field, source in self._texts:
                self._field = field
                texts.append(text_program(source).run(context))
            check_output_size(sum(map(len, texts)))
            answer: dict[str, Any] = {"texts": texts}
            slots, body = Slots(), None
            if self._markdown:
                answer["markdown"], body = self._render_markdown(self._markdown, context, slots)
            if self._email is None:
                return answer
            rendered = {field: text for (field, _), text in zip(self._texts, texts, strict=True)}
            return answer | self._render_email(self._email | rendered, context, slots, body)
        except Fault as fault:
            fault.field = self._field
            raise

    def _render_markdown(
        self, body: dict[str, Any], context: dict[str, Any], slots: Slots
    ) -> tuple[dict[str, Any], list[str | int] | None]:
        """Its forms, and its HTML as pieces for a mail that brings none."""
        # markdown-it loads only in a sandbox that meets Markdown.
        from .markdown import bodies, writers

        self._field = "body"
        tree = bodies.tree_for(body, context)
        is_mail = self._email and not (self._email["html"] or self._email["literal_html"])
        pieces = writers.html_pieces(tree, slots.slot_for) if is_mail else None
        return bodies.written(tree, body["forms"]), pieces

    def _render_email(
        self,
        email: dict[str, str],
        context: dict[str, Any],
        slots: Slots,
        body: list[str | int] | None,
    ) -> dict[str, Any]:
        # css-inline and lxml load only in a sandbox that meets HTML.
        from .css_inlining import fill_styling_slots, inline_css

        self._field = "html"
        if email["html"]:
            pieces = html_program(email["html"]).run(context, slots)
        elif email["literal_html"]:
            pieces = [email["literal_html"]]
        else:
            pieces = body or slots.pieces_for_text(email["body"] or email["title"])
        if email["layout"]:
            self._field = "layout"
            around = context | {"content": safe(CONTENT), "subject": email["title"]}
            pieces = html_program(email["layout"]).run(around, slots, pieces)
        self._field = "html"
        check_output_size(sum(len(slots.values[p] if isinstance(p, int) else p) for p in pieces))
        skeleton = fill_styling_slots(tuple(pieces), slots.values)
        if not self._with_markup:
            inline_css(skeleton)
            return {}
        answer: dict[str, Any] = {"slots": slots.values}
        if skeleton not in self._skeletons:
            answer["html"], answer["text"] = inline_css(skeleton)
            self._skeletons[skeleton] = len(self._skeletons)
        return answer | {"skeleton": self._skeletons[skeleton]}


def _evaluate(request: dict[str, Any]) -> Job:
    def job(variables: dict[str, Any] | None) -> Any:
        program = compile_expression(request["expression"], request["condition"])
        return None if variables is None else evaluate(program, seal_each(variables))

    return job


def _convert_markdown(_request: dict[str, Any]) -> Job:
    from .markdown.bodies import convert

    return convert


JOBS: dict[str, Callable[[dict[str, Any]], Job]] = {
    "render": Render,
    "render_each": lambda _request: lambda item: Render(item)(item["variables"]),
    "evaluate": _evaluate,
    "markdown": _convert_markdown,
    "check": lambda _request: check_source,
    "mjml": lambda _request: compile_mjml,
}
