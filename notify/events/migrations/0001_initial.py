import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

import notify.events.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("channels", "0001_initial"),
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("event_id", models.TextField(verbose_name="event id")),
                ("source", models.TextField(verbose_name="source")),
                ("type", models.TextField(verbose_name="type")),
                (
                    "data",
                    models.JSONField(
                        decoder=notify.events.models.AsReceived, default=dict, verbose_name="data"
                    ),
                ),
                (
                    "attributes",
                    models.JSONField(
                        decoder=notify.events.models.AsReceived,
                        default=dict,
                        verbose_name="attributes",
                    ),
                ),
                ("digest", models.UUIDField()),
                ("position", models.TextField(blank=True, verbose_name="Kafka position")),
                ("raw", models.BinaryField(null=True)),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("processed", "Processed"),
                            ("ignored", "Ignored"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                            ("dead", "Dead"),
                        ],
                        verbose_name="status",
                    ),
                ),
                (
                    "reason",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("no_rule", "No rule matches the type"),
                            ("condition", "The condition is not met"),
                            ("no_recipients", "It names nobody"),
                            ("unknown_recipient", "Unknown recipient"),
                            ("inactive_recipient", "Inactive recipient"),
                            ("duplicate", "Sent before"),
                            ("erased", "Erased"),
                            ("template_not_found", "No active template"),
                            ("render_error", "A template or an expression failed"),
                            ("refused", "The action was refused"),
                            ("internal_error", "Internal error"),
                            ("undecodable", "Undecodable"),
                        ],
                        verbose_name="reason",
                    ),
                ),
                ("error", models.TextField(blank=True, verbose_name="error")),
                ("results", models.JSONField(default=list, verbose_name="results")),
                (
                    "recipients",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        default=list,
                        size=None,
                        verbose_name="recipients",
                    ),
                ),
                ("retry_count", models.IntegerField(db_default=0, verbose_name="retries")),
                (
                    "next_retry_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="next retry"),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        verbose_name="received",
                    ),
                ),
                (
                    "updated_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), verbose_name="updated"
                    ),
                ),
                ("erased_at", models.DateTimeField(blank=True, null=True, verbose_name="erased")),
                (
                    "app",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "event",
                "verbose_name_plural": "events",
            },
        ),
        migrations.CreateModel(
            name="EventConflict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("type", models.TextField(verbose_name="type")),
                (
                    "data",
                    models.JSONField(
                        decoder=notify.events.models.AsReceived, default=dict, verbose_name="data"
                    ),
                ),
                ("digest", models.UUIDField()),
                ("position", models.TextField(blank=True, verbose_name="Kafka position")),
                (
                    "recipients",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        verbose_name="received",
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conflicts",
                        to="events.event",
                    ),
                ),
            ],
            options={
                "verbose_name": "conflict",
                "verbose_name_plural": "conflicts",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=100, verbose_name="code")),
                ("enabled", models.BooleanField(default=True, verbose_name="enabled")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        editable=False,
                        verbose_name="created",
                    ),
                ),
                ("event_type", models.CharField(max_length=255, verbose_name="event type")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("upsert_recipient", "Create or update a recipient"),
                            ("subscribe", "Subscribe to topics"),
                            ("unsubscribe", "Unsubscribe from topics"),
                            ("send", "Send"),
                            ("deactivate_recipient", "Deactivate a recipient"),
                        ],
                        default="send",
                        verbose_name="action",
                    ),
                ),
                (
                    "definition",
                    models.JSONField(blank=True, default=dict, verbose_name="definition"),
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
                "verbose_name": "rule",
                "verbose_name_plural": "rules",
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=100, verbose_name="code")),
                ("enabled", models.BooleanField(default=True, verbose_name="enabled")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        editable=False,
                        verbose_name="created",
                    ),
                ),
                (
                    "kafka_topics",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(), size=None, verbose_name="Kafka topics"
                    ),
                ),
                (
                    "start",
                    models.CharField(
                        choices=[
                            ("latest", "With events from now on"),
                            ("earliest", "With the oldest event that Kafka keeps"),
                        ],
                        default="latest",
                        verbose_name="start",
                    ),
                ),
                ("added_at", models.JSONField(default=dict, editable=False)),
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
                "verbose_name": "source",
                "verbose_name_plural": "sources",
            },
        ),
        migrations.CreateModel(
            name="Progress",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("topic", models.TextField()),
                ("partition", models.IntegerField()),
                ("lag", models.BigIntegerField()),
                (
                    "seen_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="progress",
                        to="events.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=100, verbose_name="code")),
                ("enabled", models.BooleanField(default=True, verbose_name="enabled")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        editable=False,
                        verbose_name="created",
                    ),
                ),
                (
                    "events",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("notification.sent", "notification.sent"),
                                ("notification.delivered", "notification.delivered"),
                                ("notification.read", "notification.read"),
                                ("notification.failed", "notification.failed"),
                                ("notification.recalled", "notification.recalled"),
                                ("recipient.unsubscribed", "recipient.unsubscribed"),
                                ("broadcast.completed", "broadcast.completed"),
                                ("account.failing", "account.failing"),
                                ("account.recovered", "account.recovered"),
                                ("event.dead", "event.dead"),
                            ]
                        ),
                        size=None,
                        verbose_name="events",
                    ),
                ),
                (
                    "broadcasts",
                    models.BooleanField(default=False, verbose_name="for broadcasts too"),
                ),
                (
                    "account",
                    models.OneToOneField(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="channels.account",
                    ),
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
                "verbose_name": "subscription",
                "verbose_name_plural": "subscriptions",
            },
        ),
        migrations.CreateModel(
            name="TopicGrant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "pattern",
                    models.CharField(max_length=249, verbose_name="Kafka topic or pattern"),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        editable=False,
                        verbose_name="created",
                    ),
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
                "verbose_name": "Kafka topic grant",
                "verbose_name_plural": "Kafka topic grants",
            },
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["app", "id"], name="event_by_app"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("status__in", ["skipped", "failed", "dead"])),
                fields=["app", "status", "id"],
                name="event_in_trouble",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("next_retry_at__isnull", False)),
                fields=["next_retry_at"],
                name="event_to_retry",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["recipients"], name="event_by_recipient"
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(
                fields=("app", "event_id", "source"), name="event_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("next_retry_at__isnull", False), ("status", "failed")),
                    models.Q(
                        models.Q(("status", "failed"), _negated=True),
                        ("next_retry_at__isnull", True),
                    ),
                    _connector="OR",
                ),
                name="event_retried_only_while_failed",
            ),
        ),
        migrations.AddIndex(
            model_name="eventconflict",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["recipients"], name="conflict_by_recipient"
            ),
        ),
        migrations.AddConstraint(
            model_name="eventconflict",
            constraint=models.UniqueConstraint(fields=("event", "digest"), name="conflict_once"),
        ),
        migrations.AddConstraint(
            model_name="rule",
            constraint=models.UniqueConstraint(fields=("app", "code"), name="rule_code_per_app"),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("app", "code"), name="source_code_per_app"),
        ),
        migrations.AddConstraint(
            model_name="progress",
            constraint=models.UniqueConstraint(
                fields=("source", "topic", "partition"), name="progress_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="subscription",
            constraint=models.UniqueConstraint(
                fields=("app", "code"), name="subscription_code_per_app"
            ),
        ),
        migrations.AddConstraint(
            model_name="topicgrant",
            constraint=models.UniqueConstraint(fields=("app", "pattern"), name="grant_once"),
        ),
    ]
