"""Reads and writes manifests as the server's `notify apply` and `notify export` do: as YAML 1.2.

The client is installed without the server, so a test holds the two to the same results.
"""

import io
import json
import re
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.representer import SafeRepresenter

MAX_BYTES = 16 * 1024 * 1024
MAX_VALUES = 1_000_000  # With its aliases written out.
MAX_DEPTH = 32

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_NO_BREAK_SPACE = re.compile(rb"[ -]*(\w+:)?\xc2\xa0")

Manifest = dict[str, Any]


class BadManifest(Exception):
    pass


class _Constructor(SafeConstructor):
    """Leaves a date as the text that JSON would carry."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


class _Representer(SafeRepresenter):
    def text(self, value: str) -> Any:
        # A block would not bring back the other characters that YAML takes for line breaks.
        is_plain = value.replace("\n", "").isprintable()
        style = '"' if not is_plain else "|" if "\n" in value.strip("\n") else None
        return self.represent_scalar("tag:yaml.org,2002:str", value, style=style)

    def sequence(self, items: list[Any]) -> Any:
        is_short = all(isinstance(item, str) for item in items) and len(str(items)) < 70
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_short)


_Representer.add_representer(str, _Representer.text)
_Representer.add_representer(list, _Representer.sequence)


def load(raw: bytes) -> Manifest:
    """Plain JSON values, none of them shared."""
    if len(raw) > MAX_BYTES:
        raise BadManifest(f"A manifest may be at most {MAX_BYTES >> 20} MiB.")
    document = _parse(raw)
    if document is None:
        raise BadManifest("The manifest is empty.")
    if not isinstance(document, dict):
        raise BadManifest("A manifest is a mapping, with sections such as app and templates.")
    _check_size(document)
    try:
        return dict(json.loads(json.dumps(document, allow_nan=False, ensure_ascii=False).encode()))
    except (TypeError, ValueError) as error:
        raise BadManifest(f"A manifest holds only what JSON can: {error}.") from None


def _parse(raw: bytes) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        return yaml.load(raw)
    except MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        # The library goes on to quote the values of a key that is given twice.
        problem = str(error.problem).partition(" with value ")[0]
        raise BadManifest(f"{line}Not valid YAML: {problem}.{_hint(raw)}") from None
    except ReaderError as error:
        raise BadManifest(
            f"Not plain text at position {error.position}: {error.reason}. Save it as UTF-8."
        ) from None
    except (YAMLError, ValueError, TypeError, LookupError, RecursionError) as error:
        raise BadManifest(f"Not valid YAML: {str(error).splitlines()[0]}.") from None


def _hint(raw: bytes) -> str:
    """A no-break space, as copied from a web page, is invisible and fails at a later line."""
    for number, line in enumerate(raw.splitlines(), 1):
        if _NO_BREAK_SPACE.match(line):
            return f" Line {number} has a no-break space where YAML needs a plain one."
    return ""


def _check_size(document: Any) -> None:
    level, values, letters = [document], 0, 0
    for _ in range(MAX_DEPTH + 1):
        inner = [each for each in level if isinstance(each, dict | list | tuple)]
        if (values := values + sum(map(len, inner))) > MAX_VALUES:
            raise BadManifest(f"A manifest may hold at most {MAX_VALUES:,} values.")
        if (letters := letters + sum(len(x) for x in level if isinstance(x, str))) > MAX_BYTES:
            raise BadManifest(f"With its aliases written out, it is over {MAX_BYTES >> 20} MiB.")
        level = [x for each in inner for x in (each.values() if isinstance(each, dict) else each)]
    if level:
        raise BadManifest(f"A manifest may be nested at most {MAX_DEPTH} levels deep.")


def expand(manifest: Manifest, environment: Mapping[str, str]) -> None:
    """Fills in `${NAME}`, only in a subscription's `url` and `secret`: both are write-only.

    A text with an unset variable stays, so that the server lists it with the other mistakes.
    """
    items = manifest.get("subscriptions")
    for item in items if isinstance(items, list) else ():
        for field in ("url", "secret"):
            text = item.get(field) if isinstance(item, dict) else None
            if isinstance(text, str) and all(map(environment.get, _VARIABLE.findall(text))):
                item[field] = _VARIABLE.sub(lambda found: environment[found[1]], text)


def dump(manifest: Manifest) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style, yaml.sort_base_mapping_type_on_output = False, False  # type: ignore[assignment]
    yaml.width = 2**31  # The library's folding of long lines can change their spaces.
    yaml.indent(mapping=2, sequence=4, offset=2)
    text = io.StringIO()
    yaml.dump(manifest, text)
    return text.getvalue()
