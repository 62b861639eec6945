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
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("filename", models.CharField(max_length=255, verbose_name="file")),
                ("size", models.BigIntegerField(default=0, verbose_name="size")),
                ("options", models.JSONField(default=dict, verbose_name="options")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                        ],
                        default="running",
                        verbose_name="status",
                    ),
                ),
                ("error_message", models.TextField(blank=True, verbose_name="error")),
                ("rows_read", models.IntegerField(default=0, verbose_name="rows read")),
                ("bytes_read", models.BigIntegerField(default=0)),
                ("created", models.IntegerField(default=0, verbose_name="new recipients")),
                ("updated", models.IntegerField(default=0, verbose_name="updated")),
                ("unchanged", models.IntegerField(default=0, verbose_name="unchanged")),
                ("suppressed", models.IntegerField(default=0, verbose_name="suppressed")),
                ("rejected", models.IntegerField(default=0, verbose_name="rejected")),
                ("errors", models.JSONField(default=list, verbose_name="errors")),
                ("columns", models.JSONField(default=list, verbose_name="columns")),
                ("due_at", models.DateTimeField(blank=True, null=True)),
                ("lease", models.UUIDField(blank=True, null=True)),
                ("tries_without_progress", models.SmallIntegerField(default=0)),
                ("created_by", models.CharField(max_length=255, verbose_name="created by")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), verbose_name="created"
                    ),
                ),
                (
                    "finished_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="finished"),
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
            ],
            options={
                "verbose_name": "import",
                "verbose_name_plural": "imports",
            },
        ),
        migrations.CreateModel(
            name="UploadChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.IntegerField()),
                ("data", models.BinaryField()),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="imports.import",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="import",
            index=models.Index(
                condition=models.Q(("status", "running")), fields=["due_at"], name="import_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="uploadchunk",
            constraint=models.UniqueConstraint(fields=("job", "position"), name="upload_in_order"),
        ),
    ]
