import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
import django.db.models.functions.text
from django.db import migrations, models

import outbox.models.controls
import outbox.models.entries


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("channels", "0001_initial"),
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Circuit",
            fields=[
                (
                    "account",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="circuit",
                        serialize=False,
                        to="channels.account",
                    ),
                ),
                ("failures", models.IntegerField(default=0)),
                ("opened_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
                ("probes", models.IntegerField(default=0)),
                ("next_probe_at", models.DateTimeField(null=True)),
                ("throttled_until", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "circuit",
                "verbose_name_plural": "circuits",
            },
        ),
        migrations.CreateModel(
            name="Pace",
            fields=[
                (
                    "notification",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="pace",
                        serialize=False,
                        to="core.notification",
                    ),
                ),
                ("count", models.PositiveIntegerField()),
                ("per_seconds", models.FloatField()),
            ],
            options={
                "verbose_name": "pace",
                "verbose_name_plural": "paces",
            },
        ),
        migrations.CreateModel(
            name="PendingErasure",
            fields=[
                (
                    "notification",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="core.notification",
                    ),
                ),
            ],
            options={
                "verbose_name": "pending erasure",
                "verbose_name_plural": "pending erasures",
            },
        ),
        migrations.CreateModel(
            name="PendingStop",
            fields=[
                (
                    "notification",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="core.notification",
                    ),
                ),
                ("reason", models.TextField()),
                ("after_id", models.BigIntegerField(default=0)),
            ],
            options={
                "verbose_name": "pending stop",
                "verbose_name_plural": "pending stops",
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.TextField(
                        choices=[("message", "Message"), ("event", "Outgoing event")],
                        db_default="message",
                    ),
                ),
                (
                    "channel",
                    models.TextField(
                        choices=[
                            ("in_app", "In-app"),
                            ("email", "Email"),
                            ("sms", "SMS"),
                            ("wechat", "WeChat"),
                            ("push", "Push"),
                            ("chat", "Chat"),
                            ("webhook", "Webhook"),
                        ],
                        verbose_name="channel",
                    ),
                ),
                ("address", models.TextField(db_default="")),
                ("destination", models.JSONField(null=True)),
                ("values", models.JSONField(null=True)),
                ("idempotency_key", models.UUIDField(default=outbox.models.entries.new_key)),
                ("order_key", models.BigIntegerField(null=True)),
                ("type", models.TextField()),
                (
                    "source",
                    models.TextField(
                        choices=[
                            ("single", "Single send"),
                            ("bulk", "Bulk call"),
                            ("broadcast", "Broadcast"),
                        ]
                    ),
                ),
                ("variant", models.TextField(db_default="")),
                (
                    "priority",
                    models.TextField(
                        choices=[
                            ("low", "Low"),
                            ("normal", "Normal"),
                            ("high", "High"),
                            ("urgent", "Urgent"),
                        ]
                    ),
                ),
                (
                    "durability",
                    models.TextField(
                        choices=[
                            ("required", "Required"),
                            ("best_effort", "Best effort"),
                            ("none", "None"),
                        ]
                    ),
                ),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("pending", "Pending"),
                            ("sent", "Sent"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("sent_unconfirmed", "Sent, unconfirmed"),
                            ("suppressed", "Suppressed"),
                            ("cancelled", "Cancelled"),
                            ("dead", "Dead"),
                        ]
                    ),
                ),
                ("reason", models.TextField(db_default="")),
                ("version", models.IntegerField(db_default=1)),
                ("due_at", models.DateTimeField()),
                ("lease_token", models.UUIDField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("lost_leases", models.SmallIntegerField(db_default=0)),
                ("retry_count", models.IntegerField(db_default=0)),
                ("last_error", models.TextField(db_default="")),
                ("error_class", models.TextField(db_default="")),
                ("channel_msg_id", models.TextField(db_default="")),
                ("channel_request_id", models.TextField(db_default="")),
                ("partial_failure", models.BooleanField(db_default=False)),
                ("stream_aborted_at_chunk", models.SmallIntegerField(null=True)),
                ("degraded_reason", models.TextField(db_default="")),
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                ("first_due_at", models.DateTimeField()),
                ("first_tried_at", models.DateTimeField(null=True)),
                ("first_failed_at", models.DateTimeField(null=True)),
                ("last_retry_at", models.DateTimeField(null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("delivered_at", models.DateTimeField(null=True)),
                ("opened_at", models.DateTimeField(null=True)),
                ("clicked_at", models.DateTimeField(null=True)),
                ("deleted_at", models.DateTimeField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="channels.account",
                    ),
                ),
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
                    "notification",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="entries",
                        to="core.notification",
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
                (
                    "snapshot",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.snapshot",
                    ),
                ),
            ],
            options={
                "verbose_name": "entry",
                "verbose_name_plural": "entries",
            },
        ),
        migrations.CreateModel(
            name="DeadLetter",
            fields=[],
            options={
                "verbose_name": "dead letter",
                "verbose_name_plural": "dead letters",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("outbox.entry",),
        ),
        migrations.CreateModel(
            name="Lane",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.TextField(choices=[("message", "Message"), ("event", "Outgoing event")]),
                ),
                (
                    "channel",
                    models.TextField(
                        choices=[
                            ("in_app", "In-app"),
                            ("email", "Email"),
                            ("sms", "SMS"),
                            ("wechat", "WeChat"),
                            ("push", "Push"),
                            ("chat", "Chat"),
                            ("webhook", "Webhook"),
                        ]
                    ),
                ),
                (
                    "priority",
                    models.TextField(
                        choices=[
                            ("low", "Low"),
                            ("normal", "Normal"),
                            ("high", "High"),
                            ("urgent", "Urgent"),
                        ]
                    ),
                ),
                (
                    "source",
                    models.TextField(
                        choices=[
                            ("single", "Single send"),
                            ("bulk", "Bulk call"),
                            ("broadcast", "Broadcast"),
                        ]
                    ),
                ),
                ("pinned", models.BooleanField()),
                ("ordered", models.BooleanField()),
                ("isolated", models.BooleanField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="channels.account",
                    ),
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
                    "broadcast",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.notification",
                    ),
                ),
            ],
            options={
                "verbose_name": "lane",
                "verbose_name_plural": "lanes",
            },
        ),
        migrations.AddField(
            model_name="entry",
            name="lane",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="outbox.lane",
            ),
        ),
        migrations.CreateModel(
            name="Movement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "span",
                    models.IntegerField(
                        choices=[
                            (0, "unfolded"),
                            (60, "minute"),
                            (3600, "hour"),
                            (86400, "day"),
                            (2592000, "30 days"),
                        ]
                    ),
                ),
                ("at", models.DateTimeField()),
                ("channel", models.TextField()),
                ("queue_growth", models.BigIntegerField()),
                ("retries", models.BigIntegerField()),
                ("deaths", models.BigIntegerField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="channels.account",
                    ),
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
            ],
            options={
                "verbose_name": "movement",
                "verbose_name_plural": "movements",
            },
        ),
        migrations.CreateModel(
            name="PartReceipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sequence", models.SmallIntegerField()),
                ("part_type", models.TextField()),
                ("success", models.BooleanField()),
                ("platform_msg_id", models.TextField(db_default="")),
                ("topic_id", models.TextField(db_default="")),
                ("reply_target_id", models.TextField(db_default="")),
                (
                    "entry",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="parts",
                        to="outbox.entry",
                    ),
                ),
            ],
            options={
                "verbose_name": "part receipt",
                "verbose_name_plural": "part receipts",
            },
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("in_app", "In-app"),
                            ("email", "Email"),
                            ("sms", "SMS"),
                            ("wechat", "WeChat"),
                            ("push", "Push"),
                            ("chat", "Chat"),
                            ("webhook", "Webhook"),
                        ],
                        verbose_name="channel",
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        editable=False,
                        verbose_name="since",
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="channels.account",
                        verbose_name="account",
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
                "verbose_name": "pause",
                "verbose_name_plural": "pauses",
            },
        ),
        migrations.CreateModel(
            name="RetryPolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "max_retry",
                    models.IntegerField(
                        default=5,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="retries after the first try",
                    ),
                ),
                (
                    "ttl_seconds",
                    models.IntegerField(
                        default=86400,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2592000),
                        ],
                        verbose_name="seconds from first failure to giving up",
                    ),
                ),
                (
                    "retry_backoff_schedule",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.IntegerField(
                            validators=[
                                django.core.validators.MinValueValidator(1),
                                django.core.validators.MaxValueValidator(2592000),
                            ]
                        ),
                        default=outbox.models.controls.default_backoff,
                        size=50,
                        verbose_name="seconds between tries",
                    ),
                ),
                (
                    "urgent_backoff_schedule",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.IntegerField(
                            validators=[
                                django.core.validators.MinValueValidator(1),
                                django.core.validators.MaxValueValidator(2592000),
                            ]
                        ),
                        default=outbox.models.controls.default_urgent_backoff,
                        size=50,
                        verbose_name="seconds between urgent tries",
                    ),
                ),
                (
                    "failed_retry_enabled",
                    models.BooleanField(default=True, verbose_name="retry automatically"),
                ),
                (
                    "failed_retry_interval_seconds",
                    models.IntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2592000),
                        ],
                        verbose_name="least seconds before a retry",
                    ),
                ),
                (
                    "sent_unconfirmed_timeout_seconds",
                    models.IntegerField(
                        default=300,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2592000),
                        ],
                        verbose_name="seconds to wait for confirmation",
                    ),
                ),
                (
                    "lease_seconds",
                    models.IntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                        verbose_name="lease in seconds",
                    ),
                ),
                (
                    "send_timeout_seconds",
                    models.IntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                        verbose_name="send timeout in seconds",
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
                "verbose_name": "retry policy",
                "verbose_name_plural": "retry policies",
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "span",
                    models.IntegerField(
                        choices=[
                            (0, "unfolded"),
                            (60, "minute"),
                            (3600, "hour"),
                            (86400, "day"),
                            (2592000, "30 days"),
                        ]
                    ),
                ),
                ("at", models.DateTimeField()),
                ("channel", models.TextField()),
                ("type", models.TextField()),
                ("variant", models.TextField()),
                ("status", models.TextField()),
                ("reason", models.TextField()),
                ("error_class", models.TextField()),
                ("entries", models.BigIntegerField()),
                ("listed", models.BigIntegerField()),
                ("timed", models.BigIntegerField()),
                ("latency_ms", models.BigIntegerField()),
                ("changed_at", models.DateTimeField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="channels.account",
                    ),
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
                    "broadcast",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="core.notification",
                    ),
                ),
            ],
            options={
                "verbose_name": "tally",
                "verbose_name_plural": "tallies",
            },
        ),
        migrations.CreateModel(
            name="UnmatchedReceipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("event", models.TextField()),
                ("key", models.UUIDField(null=True)),
                ("message_id", models.TextField()),
                ("address_digest", models.BinaryField()),
                ("error", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "arrived_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), db_index=True
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="channels.account",
                    ),
                ),
            ],
            options={
                "verbose_name": "unmatched receipt",
                "verbose_name_plural": "unmatched receipts",
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("accepted", "Accepted"),
                            ("retry_later", "Retry later"),
                            ("rejected", "Rejected"),
                            ("address_dead", "Address dead"),
                            ("account_fault", "Account at fault"),
                            ("unknown", "Outcome unknown"),
                            ("skipped", "Skipped"),
                            ("lease_lost", "Worker lost"),
                        ]
                    ),
                ),
                ("error", models.TextField(db_default="")),
                ("duration_ms", models.IntegerField(db_default=0)),
                ("late", models.BooleanField(db_default=False)),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="channels.account",
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="attempts",
                        to="outbox.entry",
                    ),
                ),
            ],
            options={
                "verbose_name": "attempt",
                "verbose_name_plural": "attempts",
                "indexes": [
                    models.Index(fields=["entry"], name="attempt_by_entry"),
                    models.Index(
                        condition=models.Q(("late", True)), fields=["at"], name="attempt_late"
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("lease_token__isnull", True), ("status", "pending")),
                fields=["channel", "lane", "due_at", "id"],
                name="entry_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("lease_token__isnull", False)),
                fields=["leased_until"],
                name="entry_leased",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("status__in", ["failed", "sent_unconfirmed"])),
                fields=["app", "status", "due_at"],
                name="entry_unsettled",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(
                    ("order_key__isnull", False), ("status__in", ["pending", "failed"])
                ),
                fields=["order_key", "id"],
                name="entry_in_order",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(
                    ("expires_at__isnull", False), ("status__in", ["pending", "failed"])
                ),
                fields=["expires_at"],
                name="entry_expiring",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(
                    ("durability", "none"),
                    models.Q(
                        ("status__in", ("pending", "failed", "sent_unconfirmed")), _negated=True
                    ),
                ),
                fields=["id"],
                name="entry_disposable",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                fields=["app", "status", "reason", "channel", "account", "created_at"],
                name="entry_by_state",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["notification", "id"], name="entry_by_notification"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("recipient__isnull", False)),
                fields=["recipient"],
                name="entry_by_recipient",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                django.db.models.functions.text.Lower(
                    django.db.models.functions.text.Left("address", 100)
                ),
                condition=models.Q(
                    ("recipient__isnull", True), models.Q(("address", ""), _negated=True)
                ),
                name="entry_by_bare_address",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["idempotency_key"], name="entry_by_key"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("channel_msg_id", ""), _negated=True),
                fields=["channel_msg_id"],
                name="entry_by_channel_msg_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("lease_token__isnull", True), ("leased_until__isnull", True)),
                    models.Q(
                        ("lease_token__isnull", False),
                        ("leased_until__isnull", False),
                        ("status", "pending"),
                    ),
                    _connector="OR",
                ),
                name="entry_leased_only_while_pending",
            ),
        ),
        migrations.AddConstraint(
            model_name="movement",
            constraint=models.UniqueConstraint(
                fields=("app", "span", "at", "channel", "account"),
                name="movement_once",
                nulls_distinct=False,
            ),
        ),
        migrations.AddConstraint(
            model_name="partreceipt",
            constraint=models.UniqueConstraint(
                fields=("entry", "sequence"), name="one_receipt_per_part"
            ),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.UniqueConstraint(
                fields=("app", "channel", "account"),
                name="one_pause_per_scope",
                nulls_distinct=False,
            ),
        ),
        migrations.AddConstraint(
            model_name="retrypolicy",
            constraint=models.UniqueConstraint(fields=("app",), name="one_retry_policy_per_app"),
        ),
        migrations.AddConstraint(
            model_name="retrypolicy",
            constraint=models.CheckConstraint(
                condition=models.Q(("lease_seconds__gt", models.F("send_timeout_seconds"))),
                name="lease_outlasts_a_send",
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("span", 0)), fields=["id"], name="tally_unfolded"
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("broadcast__isnull", False), ("span", 2592000)),
                fields=["broadcast"],
                name="tally_by_broadcast",
            ),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(
                condition=models.Q(("span__gt", 0)),
                fields=(
                    "app",
                    "span",
                    "at",
                    "channel",
                    "account",
                    "type",
                    "broadcast",
                    "variant",
                    "status",
                    "reason",
                    "error_class",
                ),
                name="tally_once",
                nulls_distinct=False,
            ),
        ),
    ]
