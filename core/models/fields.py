"""References that cost a hot table nothing."""

from typing import Any

from django.db import models

# A foreign key's trigger would cost a fan-out two thirds of its rate, and each index slows writes.
# So big tables name their indexes one by one, and whoever deletes a parent deletes its rows first.
UNCHECKED: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "db_constraint": False,
    "db_index": False,
}
