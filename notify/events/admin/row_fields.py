"""Form fields whose rows of choices stand for a rule's expressions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django import forms
from django.utils.translation import gettext_lazy as _

from core.admin.widgets import module
from notify.events.admin import expression_rows as expressions
from notify.events.admin.expression_rows import COMPARISONS, NUMBER, SOURCES, WITHOUT_VALUE, Row
from notify.events.rules.schemas import MAX_EXPRESSIONS_IN_A_MAP


class Part(NamedTuple):
    key: str
    label: Any
    choices: Mapping[str, Any] = {}


_SOURCE, _VALUE = Part("source", _("Kind of value"), SOURCES), Part("value", _("Value"))


class RowsWidget(forms.Widget):
    """Each part of each row is posted as `NAME_PART`, in the order of the rows."""

    template_name = "admin/events/rows.html"

    class Media:
        js = [module("events/rule.js")]
        css = {"all": ["events/rules.css"]}

    def __init__(self, parts: list[Part], add_label: Any = "") -> None:
        super().__init__()
        self.parts, self.add_label, self.label = parts, add_label, ""
        self.names: Mapping[str, Any] = {}

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        context = super().get_context(name, None, attrs)
        rows = value or ([] if self.add_label else [{}])
        context["widget"] |= {
            "rows": [[(part, row.get(part.key, "")) for part in self.parts] for row in rows],
            "blank": [(part, "") for part in self.parts],
            "add_label": self.add_label,
            "label": self.label,
            "names": self.names,
        }
        return context

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Row]:
        keys = [part.key for part in self.parts]
        columns = (map(str.strip, data.getlist(f"{name}_{key}")) for key in keys)
        return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=False)]


class RowsField(forms.Field):
    """Cleans to what the API takes, or None. Its initial value is rows: see `rows_of`."""

    parts: list[Part]
    add_label: Any = ""

    def __init__(self, label: Any, help_text: Any = "", names: Any = None) -> None:
        widget = RowsWidget(self.parts, self.add_label)
        widget.label, widget.names = label, names or {}
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def to_python(self, value: Any) -> Any:
        rows = [row for row in value or () if self._is_filled(row)]
        if len(rows) > MAX_EXPRESSIONS_IN_A_MAP:
            raise forms.ValidationError(_("At most %d rows fit here.") % MAX_EXPRESSIONS_IN_A_MAP)
        for row in rows:
            if any(part.choices and row[part.key] not in part.choices for part in self.parts):
                raise forms.ValidationError(_("Choose from the list."))
            if not (row["value"] or row.get("source", row.get("op")) in WITHOUT_VALUE):
                raise forms.ValidationError(_("A row has no value."))
            if row.get("source") == "number" and not NUMBER.fullmatch(row["value"]):
                raise forms.ValidationError(_("“%s” is not a number.") % row["value"])
        return self.expression_of(rows) if rows else None

    def _is_filled(self, row: Row) -> bool:
        typed = (row[part.key] for part in self.parts if not part.choices)
        return any(typed) or row.get("source") in WITHOUT_VALUE

    def expression_of(self, rows: list[Row]) -> Any:
        raise NotImplementedError

    def rows_of(self, stored: Any) -> list[Row]:
        raise NotImplementedError


class ValueField(RowsField):
    parts = [_SOURCE, _VALUE]

    def expression_of(self, rows: list[Row]) -> str:
        return expressions.value_expression(rows[0])

    def rows_of(self, stored: str) -> list[Row]:
        return [expressions.value_row(stored)]


class NamedValuesField(RowsField):
    """An object of expressions. One row without a name stands for the whole value."""

    parts = [Part("name", _("Name")), _SOURCE, _VALUE]
    add_label = _("Add a value")
    takes_whole_value = False

    def expression_of(self, rows: list[Row]) -> Any:
        found = {row["name"]: expressions.value_expression(row) for row in rows}
        if self.takes_whole_value and len(rows) == 1 and "" in found:
            return found[""]
        if "" in found:
            raise forms.ValidationError(_("A row has no name."))
        if len(found) < len(rows):
            raise forms.ValidationError(_("Two rows have the same name."))
        return found

    def rows_of(self, stored: Any) -> list[Row]:
        pairs = stored.items() if isinstance(stored, dict) else [("", stored)]
        return [{"name": name, **expressions.value_row(each)} for name, each in pairs]


class WholeOrNamedValuesField(NamedValuesField):
    takes_whole_value = True


class RecipientFieldsField(NamedValuesField):
    """A name with a dot is a part of a field. The API writes only attributes that way."""

    def expression_of(self, rows: list[Row]) -> dict[str, Any]:
        flat, fields = super().expression_of(rows), dict[str, Any]()
        for name, expression in flat.items():
            field, _dot, inside = name.partition(".")
            if not inside or field == "attributes":
                fields[name] = expression
            elif field in flat:
                raise forms.ValidationError(_("Two rows have the same name."))
            else:
                fields.setdefault(field, {})[inside] = expression
        return fields

    def rows_of(self, stored: Any) -> list[Row]:
        flat: dict[str, str] = {}
        for name, given in stored.items():
            is_nested = isinstance(given, dict)
            flat |= {f"{name}.{k}": v for k, v in given.items()} if is_nested else {name: given}
        return super().rows_of(flat)


class ConditionField(RowsField):
    parts = [
        Part("field", _("Field of the event")),
        Part("op", _("Comparison"), COMPARISONS),
        _VALUE,
    ]
    add_label = _("Add a condition")

    def expression_of(self, rows: list[Row]) -> str:
        if any(not row["field"] and row["op"] != "expression" for row in rows):
            raise forms.ValidationError(_("A row names no field of the event."))
        return expressions.condition_expression(rows)

    def rows_of(self, stored: str) -> list[Row]:
        return expressions.condition_rows(stored)
