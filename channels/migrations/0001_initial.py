import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

import core.encryption
import core.models.app


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Account",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=100, verbose_name="code")),
                (
                    "channel",
                    models.CharField(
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
                ("provider", models.CharField(max_length=100, verbose_name="provider")),
                (
                    "config",
                    core.encryption.EncryptedField(
                        blank=True, default=dict, verbose_name="settings"
                    ),
                ),
                ("enabled", models.BooleanField(default=True, verbose_name="enabled")),
                ("rank", models.IntegerField(blank=True, null=True, verbose_name="rank")),
                (
                    "rate_count",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="rate limit"),
                ),
                (
                    "rate_per_seconds",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="per seconds"),
                ),
                (
                    "concurrency",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="concurrency"),
                ),
                (
                    "on_unknown",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("resend", "Resend, and risk a double"),
                            ("hold", "Hold, and risk a gap"),
                        ],
                        verbose_name="on an unknown outcome",
                    ),
                ),
                (
                    "forward_url",
                    models.CharField(blank=True, max_length=2048, verbose_name="forward URL"),
                ),
                (
                    "for_events",
                    models.BooleanField(db_default=False, default=False, editable=False),
                ),
                (
                    "hook_token",
                    models.CharField(
                        default=core.models.app.new_secret,
                        editable=False,
                        max_length=64,
                        unique=True,
                    ),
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
                    "updated_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        editable=False,
                        verbose_name="updated",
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
                "verbose_name": "account",
                "verbose_name_plural": "accounts",
                "constraints": [
                    models.UniqueConstraint(fields=("app", "code"), name="account_code_per_app"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("rate_count__isnull", True), ("rate_per_seconds__isnull", True)
                            ),
                            models.Q(
                                ("rate_count__isnull", False), ("rate_per_seconds__isnull", False)
                            ),
                            _connector="OR",
                        ),
                        name="account_rate_limit_is_whole",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="CapturedMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(unique=True, verbose_name="idempotency key")),
                (
                    "channel",
                    models.CharField(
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
                ("account", models.CharField(blank=True, max_length=100, verbose_name="account")),
                ("address", models.TextField(blank=True, verbose_name="address")),
                (
                    "recipient",
                    models.CharField(blank=True, max_length=255, verbose_name="recipient"),
                ),
                (
                    "notification_id",
                    models.BigIntegerField(blank=True, null=True, verbose_name="notification"),
                ),
                ("type", models.CharField(max_length=100, verbose_name="type")),
                ("content", models.JSONField(verbose_name="content")),
                ("attachments", models.JSONField(default=list, verbose_name="attachments")),
                ("unsubscribe_url", models.TextField(blank=True, verbose_name="unsubscribe URL")),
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
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "captured message",
                "verbose_name_plural": "captured messages",
                "indexes": [
                    models.Index(fields=["app", "id"], name="captured_by_app"),
                    models.Index(fields=["notification_id"], name="captured_by_notification"),
                    models.Index(fields=["created_at"], name="captured_by_age"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Suppression",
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
                ("address", models.TextField(verbose_name="address")),
                ("digest", models.BinaryField()),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("bounce", "Hard bounce"),
                            ("complaint", "Spam complaint"),
                            ("unsubscribe", "Unsubscribed"),
                            ("stop", "Replied STOP"),
                            ("dead_token", "Dead device token"),
                            ("manual", "Blocked by an operator"),
                        ],
                        default="manual",
                        verbose_name="reason",
                    ),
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
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "suppression",
                "verbose_name_plural": "suppressions",
                "indexes": [models.Index(fields=["app", "id"], name="suppression_by_app")],
                "constraints": [
                    models.UniqueConstraint(fields=("digest", "reason"), name="suppression_once")
                ],
            },
        ),
    ]
