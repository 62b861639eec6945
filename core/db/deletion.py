"""Set-based deletion: one statement for each table, where Django would load every row."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import CASCADE, DO_NOTHING, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.db.models.expressions import RawSQL

from core.db.sql import as_array


def id_set(ids: Collection[int]) -> RawSQL:
    """For `__in`. It is one parameter, where the ORM would prepare and quote each id."""
    return RawSQL("SELECT unnest(%s::bigint[])", [as_array(ids)])


def delete_rows(rows: QuerySet[Any]) -> None:
    """As `rows.delete()`, with its cascades, but it sends no signal.

    The filter must not depend on the rows that cascade, which go first.
    """
    with transaction.atomic(savepoint=False):
        for relation in get_candidate_relations_to_delete(rows.model._meta):
            field: Any = relation.field  # type: ignore[attr-defined]
            on_delete = field.remote_field.on_delete
            if on_delete is CASCADE:
                delete_rows(field.model._base_manager.filter(**{f"{field.name}__in": rows}))
            elif on_delete is not DO_NOTHING:
                raise NotImplementedError(f"{field} neither cascades nor is left alone.")
        rows._raw_delete(rows.db)
