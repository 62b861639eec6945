"""A filter in words: the names of its fields and comparisons, and a sentence for the whole."""

from typing import Any, NamedTuple

from django.utils import formats, timezone
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext_lazy as _

from core.admin.widgets import sources
from notify.segments.filters import ATTRIBUTES

MAX_NAMED_VALUES = 10


class Field(NamedTuple):
    label: Any
    kind: str


FIELDS = {
    ATTRIBUTES: Field(_("Attribute"), "attribute"),
    "topics": Field(_("Topics"), "topics"),
    "email": Field(_("Email"), "text"),
    "name": Field(_("Name"), "text"),
    "phone": Field(_("Phone"), "text"),
    "id": Field(_("Id"), "text"),
    "country": Field(_("Country"), "text"),
    "region": Field(_("Region"), "text"),
    "locale": Field(_("Language"), "text"),
    "timezone": Field(_("Time zone"), "text"),
    "avatar_url": Field(_("Avatar URL"), "text"),
    "active": Field(_("Active"), "flag"),
    "created_at": Field(_("Added"), "time"),
    "updated_at": Field(_("Last changed"), "time"),
    "opened_at": Field(_("Last open"), "time"),
    "clicked_at": Field(_("Last click"), "time"),
    "opened_broadcast": Field(_("Opened broadcasts"), "broadcasts"),
    "clicked_broadcast": Field(_("Clicked broadcasts"), "broadcasts"),
}

# By the API's `op`, after a "!" where it is negated.
_COMPARISONS = {
    "eq": _("is"),
    "!eq": _("is not"),
    "in": _("is one of"),
    "!in": _("is none of"),
    "gt": _("is more than"),
    "gte": _("is at least"),
    "lt": _("is less than"),
    "lte": _("is at most"),
    "exists": _("is set"),
    "!exists": _("is not set"),
}
_OF_TIMES = _COMPARISONS | {
    "within_days": _("is in the last"),
    "!within_days": _("is not in the last"),
    "gt": _("is after"),
    "gte": _("is at or after"),
    "lt": _("is before"),
    "lte": _("is at or before"),
    "exists": _("is at any time"),
    "!exists": _("is never"),
}
_OF_SETS = {
    "eq": _("include"),
    "!eq": _("do not include"),
    "in": _("include any of"),
    "!in": _("include none of"),
    "exists": _("are one or more"),
    "!exists": _("are none"),
}
_SET = ["in", "!in", "exists", "!exists"]
# For each kind of field: the comparisons that a new row offers, and the words of all.
COMPARISONS: dict[str, dict[str, Any]] = {
    "attribute": {"offered": list(_COMPARISONS), "labels": _COMPARISONS},
    "text": {"offered": ["eq", "!eq", *_SET], "labels": _COMPARISONS},
    "flag": {"offered": ["eq"], "labels": _COMPARISONS},
    "time": {
        "offered": ["within_days", "!within_days", "gt", "lt", "exists", "!exists"],
        "labels": _OF_TIMES,
    },
    "topics": {"offered": _SET, "labels": _OF_SETS},
    "broadcasts": {"offered": _SET, "labels": _OF_SETS},
}


def field_of(name: str) -> Field:
    if name.startswith(ATTRIBUTES):
        return Field(name.removeprefix(ATTRIBUTES), "attribute")
    return FIELDS["topics" if name == "topic" else name]


def describe(filter: dict[str, Any], app_id: int) -> str:
    """Such as `Country is DE and (plan is pro or Last open is in the last 30 days)`."""
    if parts := filter.get("and") or filter.get("or"):
        word = _("and") if filter.get("and") else _("or")
        return f" {word} ".join(_enclosed(part, app_id) for part in parts)
    if not (inner := filter.get("not")):
        return _comparison(filter, app_id, is_negated=False)
    if inner.get("op") in ("eq", "in", "exists", "within_days"):
        return _comparison(inner, app_id, is_negated=True)
    return str(_("not (%(condition)s)") % {"condition": describe(inner, app_id)})


def _enclosed(part: dict[str, Any], app_id: int) -> str:
    words = describe(part, app_id)
    return f"({words})" if len(part.get("and") or part.get("or") or ()) > 1 else words


def _comparison(row: dict[str, Any], app_id: int, is_negated: bool) -> str:
    field, op, value = field_of(row["field"]), row["op"], row.get("value")
    is_negated ^= op == "exists" and value is False
    words = f"{field.label} {COMPARISONS[field.kind]['labels']['!' * is_negated + op]}"
    if op == "exists":
        return words
    if op == "within_days":
        return f"{words} {value} {_('days')}"
    values = value if isinstance(value, list) else [value]
    shown = values[:MAX_NAMED_VALUES]
    names = sources.labels(field.kind, app_id, shown) if field.kind in sources.SOURCES else {}
    texts = [names.get(str(each)) or _value(each, field) for each in shown]
    if more := len(values) - len(shown):
        texts.append(_("%(count)s more") % {"count": more})
    return f"{words} {', '.join(texts)}"


def _value(value: Any, field: Field) -> str:
    if isinstance(value, bool):
        return str(_("Yes") if value else _("No"))
    if field.kind == "time" and (time := parse_datetime(value)):
        return formats.date_format(timezone.localtime(time), "DATETIME_FORMAT")
    return str(value)
