"""Takes the default section out of `message_by_section`; `message_by_folder` now finds it.

Each old index serves until its successor is whole, and no step blocks a writer.
"""

from typing import Any

from django.contrib.postgres.operations import AddIndexConcurrently, RemoveIndexConcurrently
from django.db import migrations, models
from django.db.migrations.operations.base import Operation


def rebuilt(name: str, **definition: Any) -> list[Operation]:
    successor = f"{name}_next"
    return [
        # An interrupted build leaves an invalid index behind.
        migrations.RunSQL(f"DROP INDEX CONCURRENTLY IF EXISTS {successor}", migrations.RunSQL.noop),
        AddIndexConcurrently("inboxmessage", models.Index(name=successor, **definition)),
        RemoveIndexConcurrently("inboxmessage", name),
        migrations.RenameIndex("inboxmessage", old_name=successor, new_name=name),
    ]


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("inbox", "0004_seen_and_deleted_at")]

    operations = [
        *rebuilt(
            "message_by_folder",
            fields=["recipient", "folder", "visible_at", "id", "section"],
            include=["notification"],
        ),
        *rebuilt(
            "message_by_section",
            fields=["recipient", "section", "visible_at", "id"],
            condition=models.Q(folder="inbox") & ~models.Q(section="system"),
        ),
    ]
