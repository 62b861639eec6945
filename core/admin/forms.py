"""Lets an admin form use the API's validation."""

from typing import Any

from django import forms
from pydantic import BaseModel

from core.errors import Invalid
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


def show_problems(form: forms.BaseForm, error: Invalid) -> None:
    for path, problems in error.details.items():
        field, _, inside = path.partition(".")
        if field not in form.fields:
            form.add_error(None, f"{path}: {problems[0]}")
        elif field not in form.errors:
            form.add_error(field, f"{inside}: {problems[0]}" if inside else problems[0])


def _is_unset(schema: type[BaseModel], name: str, value: Any) -> bool:
    return value in (None, "") and not schema.model_fields[name].is_required()
