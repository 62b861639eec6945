import datetime

import django.contrib.postgres.search
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BroadcastTally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slot", models.SmallIntegerField()),
                ("copies", models.IntegerField()),
                ("reads", models.IntegerField()),
                (
                    "notification",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.notification",
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.snapshot",
                    ),
                ),
            ],
            options={
                "db_table": "inbox_broadcast_tally",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("notification", "snapshot", "slot"), name="broadcast_tally_slot"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="InboxMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sent_at", models.DateTimeField(verbose_name="sent")),
                ("visible_at", models.DateTimeField(verbose_name="shown from")),
                (
                    "expires_at",
                    models.DateTimeField(
                        default=datetime.datetime(9999, 1, 1, 0, 0, tzinfo=datetime.UTC)
                    ),
                ),
                ("read_at", models.DateTimeField(blank=True, null=True, verbose_name="read")),
                (
                    "section",
                    models.CharField(db_collation="C", max_length=100, verbose_name="section"),
                ),
                (
                    "folder",
                    models.CharField(
                        choices=[
                            ("inbox", "Inbox"),
                            ("archive", "Archived"),
                            ("deleted", "Deleted"),
                        ],
                        db_collation="C",
                        db_default="inbox",
                        verbose_name="folder",
                    ),
                ),
                ("values", models.JSONField(blank=True, null=True)),
                (
                    "search",
                    django.contrib.postgres.search.SearchVectorField(editable=False, null=True),
                ),
                (
                    "notification",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.notification",
                        verbose_name="notification",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.recipient",
                        verbose_name="recipient",
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.snapshot",
                    ),
                ),
            ],
            options={
                "verbose_name": "inbox message",
                "verbose_name_plural": "inbox messages",
                "db_table": "inbox_message",
                "indexes": [
                    models.Index(
                        fields=["recipient", "folder", "visible_at", "id"],
                        include=("notification",),
                        name="message_by_folder",
                    ),
                    models.Index(
                        condition=models.Q(("folder", "inbox")),
                        fields=["recipient", "section", "visible_at", "id"],
                        name="message_by_section",
                    ),
                    models.Index(
                        condition=models.Q(("folder", "inbox"), ("read_at__isnull", True)),
                        fields=["recipient", "expires_at"],
                        include=("section", "visible_at", "sent_at", "notification"),
                        name="message_unread",
                    ),
                    models.Index(
                        condition=models.Q(("search__isnull", False)),
                        fields=["recipient"],
                        name="message_personalised",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("notification", "recipient"), name="message_once_per_recipient"
                    )
                ],
            },
        ),
    ]
