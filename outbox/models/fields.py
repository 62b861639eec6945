"""References that cost a hot table nothing."""

from typing import Any

from django.db import models

# A foreign-key constraint runs a trigger for each row, and each index slows every claim. So hot
# tables name their indexes one by one, and whoever deletes a parent deletes its rows first.
UNCHECKED: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "db_constraint": False,
    "db_index": False,
}
