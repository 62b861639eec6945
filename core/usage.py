"""Refuses to delete a setting, such as a topic or a template, that something still names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Model
from django.dispatch import Signal

from core.errors import Conflict

MAX_USERS_IN_MESSAGE = 10  # Of each kind. The error's details have them all.

# Sent by the model with `row`. Its users lie in higher packages, whose receivers raise `InUse`.
deleting = Signal()


class Use(NamedTuple):
    kind: str  # As the API's routes name it, such as "rules".
    key: str  # Its code or id there.
    row: Model


class InUse(Conflict):
    def __init__(self, what: str, uses: Sequence[Use]) -> None:
        keys = defaultdict(list)
        for use in uses:
            keys[use.kind].append(use.key)
        listed = "; ".join(f"{kind}: {_some_of(names)}" for kind, names in keys.items())
        super().__init__(f"The {what} is used by {listed}.", dict(keys))
        self.uses = uses


def check_unused(row: Model) -> None:
    deleting.send(type(row), row=row)


@transaction.atomic
def delete_unused(row: Model) -> None:
    check_unused(row)
    row.delete()


def refuse_if_used(what: str, *others: Use, **users: Iterable[Any]) -> None:
    """`users` are rows by their kind, each named by its code or else its id."""
    uses = [
        Use(kind, str(_key(row)), row)
        for kind, rows in users.items()
        for row in sorted(rows, key=_key)
    ]
    if uses or others:
        raise InUse(what, [*others, *uses])


def _key(row: Any) -> Any:
    return getattr(row, "code", row.pk)


def _some_of(names: Sequence[str]) -> str:
    more = len(names) - MAX_USERS_IN_MESSAGE
    return ", ".join(names[:MAX_USERS_IN_MESSAGE]) + (f" and {more} more" if more > 0 else "")
