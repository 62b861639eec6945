"""Compiles and runs one source with minijinja, and words its errors."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, cast

from minijinja import Environment, TemplateError, pass_state

from . import data
from .compiler.line_marks import as_written
from .limits import MAX_STEPS, Fault, check_output_size
from .link_filter import link
from .rewriter import LOCALE_FILTERS, comparison_call, rewrite
from .syntax import Tag, Verbatim, escape_text, scan

MAX_MESSAGE_CHARACTERS = 300


def _locale_filter(name: str) -> Callable[..., str]:
    def apply(state: Any, value: Any, *args: Any, **kwargs: Any) -> str:
        # Babel doubles the sandbox's memory, and most templates do without it.
        from . import locale_filters

        try:
            return locale_filters.apply(name, state.lookup, value, *args, **kwargs)
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
            raise Fault(f"the filter `{name}` cannot use these arguments") from None

    return pass_state(apply)


def new_environment(*, html: bool = False) -> Environment:
    environment = Environment(
        fuel=MAX_STEPS,
        undefined_behavior=cast(Any, "semi_strict"),  # The stubs lack this mode.
        pycompat=False,
        debug=True,  # Without it, an error does not name the missing variable.
        keep_trailing_newline=True,
        auto_escape_callback=lambda _name: html,
        finalizer=cast(Any, data.printed),
        filters={"default": data.default, "d": data.default, "_as_item": data.as_item}
        | {"link": link}
        | {name: _locale_filter(name) for name in LOCALE_FILTERS},
        globals={"_as_text": data.as_text, "_in_order": data.in_order, "_marked": data.Marked},
    )
    environment.remove_global("debug")
    return environment


@contextmanager
def worded_errors() -> Iterator[None]:
    try:
        yield
    except TemplateError as error:
        raise _fault(error) from None


def _fault(error: TemplateError) -> Fault:
    if error.kind == "OutOfFuel":
        return Fault(f"the template takes more than {MAX_STEPS:,} steps", error.line)
    message = error.detail or error.message.partition(" (in ")[0]
    if error.kind == "SyntaxError":
        message = f"syntax error: {message}"
    return Fault(message[:MAX_MESSAGE_CHARACTERS], error.line)


class Program:
    """A compiled source."""

    def __init__(
        self,
        source: str,
        *,
        html: bool = False,
        filters: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        self._source = source
        self._environment = new_environment(html=html)
        for name, function in (filters or {}).items():
            self._environment.add_filter(name, function)
        with worded_errors():
            self._environment.add_template("source", source)

    def run(self, context: Mapping[str, Any]) -> str:
        try:
            output = self._environment.render_template("source", **context)
        except TemplateError as error:
            raise as_written(_fault(error), self._source) from None
        except data.ComparisonFault as fault:  # minijinja gives no line to a function's error.
            fault.line = self._source.partition(comparison_call(fault.written))[0].count("\n") + 1
            raise as_written(fault, self._source) from None
        check_output_size(len(output))
        return output


def rewritten_source(piece: str | Verbatim | Tag) -> str:
    if isinstance(piece, str):
        return escape_text(piece)
    return (rewrite(piece) if isinstance(piece, Tag) else piece).source


@lru_cache(maxsize=256)
def text_program(source: str) -> Program:
    return Program("".join(map(rewritten_source, scan(source))))
