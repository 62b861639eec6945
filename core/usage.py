"""Refuses to delete a topic, type, segment, workflow or tenant that something still names."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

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
        listed = "; ".join(f"{kind}: {some_of(names)}" for kind, names in keys.items())
        super().__init__(f"The {what} is used by {listed}.", dict(keys))
        self.uses = uses


def check_unused(row: Model) -> None:
    deleting.send(type(row), row=row)


@transaction.atomic
def delete_unused(row: Model) -> None:
    check_unused(row)
    row.delete()


def some_of(names: Sequence[str]) -> str:
    more = len(names) - MAX_USERS_IN_MESSAGE
    return ", ".join(names[:MAX_USERS_IN_MESSAGE]) + (f" and {more} more" if more > 0 else "")
