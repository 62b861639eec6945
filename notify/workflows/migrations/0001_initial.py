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
            name="OpenDigest",
            fields=[
                ("key", models.UUIDField(primary_key=True, serialize=False)),
                ("closes_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=100, verbose_name="code")),
                ("number", models.PositiveIntegerField(verbose_name="version")),
                ("steps", models.JSONField(verbose_name="steps")),
                ("created_by", models.TextField(verbose_name="created by")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), verbose_name="created"
                    ),
                ),
                (
                    "app",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.app"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trigger",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "cancel_key",
                    models.CharField(blank=True, max_length=255, verbose_name="cancel key"),
                ),
                ("data", models.JSONField(default=dict, verbose_name="data")),
                ("data_bytes", models.IntegerField()),
                ("options", models.JSONField(default=dict)),
                ("expires_at", models.DateTimeField(null=True)),
                ("cancelled_at", models.DateTimeField(null=True)),
                ("paused", models.BooleanField(default=False)),
                ("sweep_after", models.BigIntegerField(null=True)),
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "app",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.app",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="workflows.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StepTally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("step", models.SmallIntegerField()),
                (
                    "event",
                    models.TextField(
                        choices=[
                            ("sent", "sent"),
                            ("delayed", "delayed"),
                            ("gathered", "gathered"),
                            ("digested", "digests"),
                            ("skipped", "skipped"),
                            ("failed", "failed"),
                        ]
                    ),
                ),
                ("count", models.BigIntegerField()),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tallies",
                        to="workflows.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("data", models.JSONField(null=True)),
                ("data_bytes", models.IntegerField()),
                ("is_bulk", models.BooleanField()),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("gathering", "In an open digest"),
                            ("paused", "Paused"),
                            ("completed", "Completed"),
                            ("merged", "Merged into a digest"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                        ],
                        db_default="waiting",
                        verbose_name="status",
                    ),
                ),
                ("step", models.SmallIntegerField(db_default=0)),
                ("wake_at", models.DateTimeField(null=True, verbose_name="wakes")),
                ("history", models.JSONField(db_default=[])),
                ("digest_key", models.UUIDField(null=True)),
                (
                    "reason",
                    models.TextField(
                        choices=[
                            ("cancelled", "Its trigger was cancelled or recalled."),
                            ("expired", "Its trigger expired."),
                            ("inactive", "The recipient is inactive."),
                            ("workflow_deleted", "The workflow was deleted."),
                        ],
                        db_default="",
                    ),
                ),
                ("error", models.TextField(db_default="", verbose_name="error")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), verbose_name="started"
                    ),
                ),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                (
                    "app",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="merged",
                        to="workflows.run",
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
                    "trigger",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="runs",
                        to="workflows.trigger",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="workflows.version",
                        verbose_name="workflow",
                    ),
                ),
            ],
            options={
                "verbose_name": "workflow run",
                "verbose_name_plural": "workflow runs",
            },
        ),
        migrations.CreateModel(
            name="Workflow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=100, verbose_name="code")),
                ("name", models.CharField(blank=True, max_length=255, verbose_name="name")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("active", "Active"),
                            ("archived", "Archived"),
                        ],
                        default="active",
                        verbose_name="status",
                    ),
                ),
                ("steps", models.JSONField(verbose_name="steps")),
                (
                    "version",
                    models.PositiveIntegerField(default=0, editable=False, verbose_name="version"),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        editable=False,
                        verbose_name="created",
                    ),
                ),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="updated")),
                (
                    "app",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "workflow",
                "verbose_name_plural": "workflows",
            },
        ),
        migrations.AddField(
            model_name="version",
            name="workflow",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="versions",
                to="workflows.workflow",
            ),
        ),
        migrations.CreateModel(
            name="StepMessage",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trigger",
                        "notification",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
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
                    "trigger",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="workflows.trigger",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["notification"], name="step_message_by_header")],
            },
        ),
        migrations.AddIndex(
            model_name="trigger",
            index=models.Index(
                condition=models.Q(
                    ("cancelled_at", None), models.Q(("cancel_key", ""), _negated=True)
                ),
                fields=["app", "cancel_key", "id"],
                name="trigger_by_cancel_key",
            ),
        ),
        migrations.AddIndex(
            model_name="trigger",
            index=models.Index(
                condition=models.Q(("sweep_after__isnull", False)),
                fields=["id"],
                name="trigger_to_sweep",
            ),
        ),
        migrations.AddConstraint(
            model_name="steptally",
            constraint=models.UniqueConstraint(
                fields=("version", "step", "event"), name="step_tally_once"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("status", "waiting")),
                fields=["app", "is_bulk", "wake_at"],
                name="run_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("digest_key__isnull", False)),
                fields=["digest_key"],
                name="run_gathering",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("merged_into__isnull", False)),
                fields=["merged_into", "id"],
                name="run_merged",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("status__in", ("waiting", "gathering", "paused"))),
                fields=["version", "step"],
                name="run_open",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("status", "failed")), fields=["app", "id"], name="run_failed"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["app", "id"], name="run_by_app"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["trigger", "id"], name="run_by_trigger"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["recipient"], name="run_by_recipient"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("ended_at", None),
                        ("status__in", ("waiting", "gathering", "paused")),
                        ("wake_at__isnull", False),
                    ),
                    models.Q(
                        models.Q(("status__in", ("waiting", "gathering", "paused")), _negated=True),
                        ("ended_at__isnull", False),
                        ("wake_at", None),
                    ),
                    _connector="OR",
                ),
                name="run_open_until_ended",
            ),
        ),
        migrations.AddConstraint(
            model_name="workflow",
            constraint=models.UniqueConstraint(
                fields=("app", "code"), name="workflow_code_per_app"
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                fields=("workflow", "number"), name="workflow_version_once"
            ),
        ),
    ]
