"""Turns a rule's expressions into rows of choices and back. What fits no choice stays as typed."""

import json
import re
from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from core.rendering.engine.syntax import tokenize

Row = dict[str, str]

SOURCES = {
    "event": _("From the event"),
    "text": _("Fixed text"),
    "number": _("Fixed number"),
    "true": _("Yes"),
    "false": _("No"),
    "expression": _("An expression"),
}
COMPARISONS = {
    "==": _("is"),
    "!=": _("is not"),
    ">": _("is more than"),
    ">=": _("is at least"),
    "<": _("is less than"),
    "<=": _("is at most"),
    "in": _("is one of"),
    "contains": _("contains"),
    "is defined": _("is there"),
    "is not defined": _("is missing"),
    "expression": _("An expression"),
}
WITHOUT_VALUE = ("true", "false", "is defined", "is not defined")

NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15})?")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TEXT = r"""'[^'\\]*'|"[^"\\]*\""""
_STEP = rf"\.{_NAME.pattern}|\['[^'\\.]+'\]"
_FIELD = rf"data(?:{_STEP})+"
_CONSTANT = rf"{_TEXT}|{NUMBER.pattern}|true|false"
_CONDITIONS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<field>{_FIELD}) ?(?P<op>[=!<>]=|[<>]) ?(?P<value>{_CONSTANT})",
        rf"(?P<field>{_FIELD}) (?P<op>is defined|is not defined)",
        rf"(?P<field>{_FIELD}) (?P<op>in|not in) \[(?P<value>(?:(?:{_CONSTANT})(?:, ?)?+)+)\]",
        rf"(?P<value>{_CONSTANT}) in (?P<field>{_FIELD})",
    )
]


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if re.search(r"['\\]", text) else f"'{text}'"


def value_expression(row: Row) -> str:
    source, value = row["source"], row["value"]
    if source == "event":
        return _field_expression(value)
    return quoted(value) if source == "text" else source if source in WITHOUT_VALUE else value


def value_row(expression: str) -> Row:
    if name := _field_name(expression):
        return {"source": "event", "value": name}
    if re.fullmatch(_TEXT, expression) and (text := expression[1:-1]) and text == text.strip():
        return {"source": "text", "value": text}
    if expression in ("true", "false"):
        return {"source": expression, "value": ""}
    return {
        "source": "number" if NUMBER.fullmatch(expression) else "expression",
        "value": expression,
    }


def condition_expression(rows: Sequence[Row]) -> str:
    parts = [
        f"({row['value']})" if row["op"] == "expression" and len(rows) > 1 else _comparison(row)
        for row in rows
    ]
    return " and ".join(parts)


def condition_rows(expression: str) -> list[Row]:
    parts = [""]
    for token in tokenize(expression):
        if token == "and":
            parts.append("")
        else:
            parts[-1] += token
    rows = [row for part in parts if (row := _condition_row(part.strip()))]
    whole = {"field": "", "op": "expression", "value": expression}
    return rows if len(rows) == len(parts) else [whole]


def _field_expression(name: str) -> str:
    steps = name.removeprefix("data.").split(".")
    return "data" + "".join(f".{s}" if _NAME.fullmatch(s) else f"[{quoted(s)}]" for s in steps)


def _field_name(expression: str) -> str:
    if not re.fullmatch(_FIELD, expression):
        return ""
    steps = re.findall(_STEP, expression[len("data") :])
    name = ".".join(step[1:] if step[0] == "." else step[2:-2] for step in steps)
    return name if _field_expression(name) == expression else ""


def _comparison(row: Row) -> str:
    field, op, value = _field_expression(row["field"]), row["op"], row["value"]
    if op == "expression":
        return value
    if op in WITHOUT_VALUE:
        return f"{field} {op}"
    if op == "contains":
        return f"{quoted(value)} in {field}"
    if op not in ("==", "!=", "in"):
        return f"{field} {op} {value if NUMBER.fullmatch(value) else quoted(value)}"
    texts = [each.strip() for each in re.split("[,，]", value)] if op == "in" else [value]
    constants = [constant for text in texts if text for constant in _constants(text)]
    if op != "in" and len(constants) == 1:
        return f"{field} {op} {constants[0]}"
    return f"{field} {'not in' if op == '!=' else 'in'} [{', '.join(constants)}]"


def _constants(text: str) -> list[str]:
    """Whoever types 17 does not know whether the event has it as a number or as text."""
    is_typed = NUMBER.fullmatch(text) or text in ("true", "false")
    return [text, quoted(text)] if is_typed else [quoted(text)]


def _condition_row(part: str) -> Row | None:
    found = next((m.groupdict() for each in _CONDITIONS if (m := each.fullmatch(part))), None)
    if not found or not (name := _field_name(found["field"])):
        return None
    op, constants = found.get("op", "contains"), re.findall(_CONSTANT, found.get("value", ""))
    texts = list(dict.fromkeys(each[1:-1] if each[0] in "'\"" else each for each in constants))
    if op in ("in", "not in") and len(texts) == 1:
        op = "==" if op == "in" else "!="
    row = {"field": name, "op": op, "value": ", ".join(texts)}
    if op == "not in" or any(not text or text != text.strip() for text in texts):
        return None
    # A row must not change a constant's kind, nor cut a text at its comma.
    written = re.findall(_CONSTANT, _comparison(row).replace(found["field"], "", 1))
    return row if {c.replace('"', "'") for c in constants} <= set(written) else None
