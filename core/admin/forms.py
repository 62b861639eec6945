"""Lets an admin form use the API's validation."""

from collections.abc import Mapping
from typing import Any

from django import forms
from pydantic import BaseModel

from core.admin.wording import placed, problems_of
from core.errors import Invalid, NotifyError
from core.schemas import Schema, parse


def check_with(form: forms.BaseForm, schema: type[Schema], **extra: Any) -> Schema | None:
    """Validate the form's fields that `schema` knows, and put each problem beside its field."""
    known = {
        name: value for name, value in form.cleaned_data.items() if name in schema.model_fields
    }
    given = {name: value for name, value in known.items() if not _is_unset(schema, name, value)}
    try:
        return parse(schema, given | extra)
    except Invalid as error:
        show_problems(form, error)
        return None


def show_problems(
    form: forms.BaseForm, error: NotifyError, fields: Mapping[str, str] | None = None
) -> None:
    """`fields` names the form's field for each path of the API that is not called the same."""
    names = {name: name for name in form.fields} | dict(fields or {})
    for path, problem in problems_of(error).items():
        starts = [start for start in names if f"{path}.".startswith(f"{start}.")]
        start = max(starts, key=len, default="")
        if names.get(start) not in form.fields:
            form.add_error(None, placed(path, problem))
        elif names[start] not in form.errors:
            form.add_error(names[start], placed(path[len(start) + 1 :], problem))


def _is_unset(schema: type[BaseModel], name: str, value: Any) -> bool:
    return value in (None, "") and not schema.model_fields[name].is_required()
