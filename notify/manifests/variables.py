"""`${NAME}` in a manifest."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def url_variable(code: str) -> str:
    """What an export has in place of a subscription's URL. No two codes share one."""
    name = re.sub(r"[^A-Z0-9]", "_", code.upper())
    if not re.fullmatch(r"[a-z0-9-]+", code):
        name += "_" + hashlib.sha256(code.encode()).hexdigest()[:8].upper()
    return f"${{SUBSCRIPTION_{name}_URL}}"


def unset_in(text: str, environment: Mapping[str, str] | None) -> list[str]:
    """A problem for each variable that has no value. Without an environment, none has."""
    names = dict.fromkeys(_VARIABLE.findall(text))
    if environment is None:
        advice = "Set it for notifyctl, or send the value itself: the server expands no ${NAME}."
        return [f"The variable {name} is not set. {advice}" for name in names]
    return [f"The environment variable {n} is not set." for n in names if not environment.get(n)]


def expand(text: str, environment: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda found: environment[found[1]], text)


def left_as_text(value: Any, path: str = "") -> Iterator[str]:
    """A warning for each text in `value` that has a variable."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from left_as_text(each, f"{path}.{key}" if path else str(key))
    elif isinstance(value, str) and (found := _VARIABLE.search(value)):
        yield f"{path}: {found[0]} stays as text. Only a subscription's url and secret expand it."
