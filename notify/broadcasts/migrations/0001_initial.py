import datetime

import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Broadcast",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=255, verbose_name="name")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("scheduled", "Scheduled"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("completed", "Completed"),
                            ("cancelled", "Cancelled"),
                            ("recalled", "Recalled"),
                            ("failed", "Failed"),
                        ],
                        verbose_name="status",
                    ),
                ),
                ("error_message", models.TextField(blank=True, verbose_name="error")),
                ("request", models.JSONField(verbose_name="request")),
                ("audience", models.JSONField(verbose_name="audience")),
                ("id_lists", models.JSONField()),
                ("instructions", models.JSONField()),
                ("cursor", models.BigIntegerField(default=0)),
                ("retry_cursor", models.BigIntegerField(blank=True, null=True)),
                (
                    "total_count",
                    models.IntegerField(blank=True, null=True, verbose_name="audience"),
                ),
                ("success_count", models.IntegerField(default=0, verbose_name="success")),
                ("skipped_count", models.IntegerField(default=0, verbose_name="skipped")),
                ("failure_count", models.IntegerField(default=0, verbose_name="failure")),
                ("success_by_variant", models.JSONField(default=dict)),
                ("last_recipient_id", models.BigIntegerField(blank=True, null=True)),
                ("due_at", models.DateTimeField()),
                ("failed_tries", models.SmallIntegerField(default=0)),
                ("time_paused", models.DurationField(default=datetime.timedelta)),
                ("created_by", models.CharField(max_length=255, verbose_name="created by")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), verbose_name="created"
                    ),
                ),
                ("started_at", models.DateTimeField(blank=True, null=True, verbose_name="started")),
                (
                    "completed_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="completed"),
                ),
                (
                    "app",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
                (
                    "notification",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="broadcast",
                        to="core.notification",
                        verbose_name="notification",
                    ),
                ),
            ],
            options={
                "verbose_name": "broadcast",
                "verbose_name_plural": "broadcasts",
            },
        ),
        migrations.CreateModel(
            name="RecipientOutcome",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("unknown_id", models.TextField(db_default="")),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("success", "Success"),
                            ("skipped", "Skipped"),
                            ("failure", "Failure"),
                        ]
                    ),
                ),
                ("reason", models.TextField(db_default="")),
                ("detail", models.TextField(db_default="")),
                (
                    "broadcast",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcomes",
                        to="broadcasts.broadcast",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.recipient",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="broadcast",
            index=models.Index(
                condition=models.Q(("status__in", ("scheduled", "running"))),
                fields=["due_at"],
                name="broadcast_due",
            ),
        ),
        migrations.AddIndex(
            model_name="recipientoutcome",
            index=models.Index(fields=["broadcast", "outcome", "id"], name="outcome_by_kind"),
        ),
        migrations.AddIndex(
            model_name="recipientoutcome",
            index=models.Index(
                condition=models.Q(("outcome", "success"), _negated=True),
                fields=["recipient"],
                name="outcome_by_recipient",
            ),
        ),
    ]
