"""Names the filters that narrow a list. A link may set some that the filter panel does not show."""

from collections.abc import Iterator
from typing import Any

from django.contrib.admin.views.main import ERROR_FLAG, IGNORED_PARAMS, PAGE_VAR
from django.utils.text import Truncator, capfirst

MAX_LENGTH = 80


def applied_filters(page: Any) -> Iterator[tuple[str, str]]:
    """Each in words, with the URL of the same list without it."""
    named = {*IGNORED_PARAMS, PAGE_VAR, ERROR_FLAG}
    for spec in page.filter_specs:
        names = [name for name in spec.expected_parameters() if name in page.params]
        chosen = [choice["display"] for choice in spec.choices(page) if choice.get("selected")]
        if names and chosen:
            named.update(names)
            yield f"{capfirst(spec.title)}: {chosen[0]}", _without(page, names)
    for name, value in page.params.items():
        if name not in named:
            yield Truncator(f"{name}: {value}").chars(MAX_LENGTH), _without(page, [name])


def _without(page: Any, names: list[str]) -> str:
    return str(page.get_query_string(dict.fromkeys(names)))
