import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.core.serializers.json
import django.db.models.deletion
import django.db.models.functions.datetime
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models

import core.encryption
import core.models.app


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="App",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.SlugField(max_length=64, unique=True, verbose_name="code")),
                ("name", models.CharField(blank=True, max_length=255, verbose_name="name")),
                ("locale", models.CharField(default="en", max_length=35, verbose_name="locale")),
                (
                    "timezone",
                    models.CharField(default="UTC", max_length=64, verbose_name="time zone"),
                ),
                (
                    "sections",
                    models.JSONField(
                        default=core.models.app.default_sections, verbose_name="sections"
                    ),
                ),
                (
                    "actions",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(),
                        blank=True,
                        default=core.models.app.default_actions,
                        size=None,
                        verbose_name="actions",
                    ),
                ),
                (
                    "link_hosts",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(),
                        blank=True,
                        default=list,
                        size=None,
                        verbose_name="link hosts",
                    ),
                ),
                (
                    "default_channels",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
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
                        default=core.models.app.default_channels,
                        size=None,
                        verbose_name="default channels",
                    ),
                ),
                (
                    "default_preferences",
                    models.JSONField(blank=True, default=dict, verbose_name="default preferences"),
                ),
                ("strict_types", models.BooleanField(default=False, verbose_name="strict types")),
                (
                    "delivery",
                    models.CharField(
                        choices=[("live", "Live"), ("capture", "Capture")],
                        default="live",
                        verbose_name="delivery",
                    ),
                ),
                (
                    "tencent_im",
                    core.encryption.EncryptedField(
                        blank=True, null=True, verbose_name="Tencent IM"
                    ),
                ),
                (
                    "profile_attributes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(),
                        blank=True,
                        default=list,
                        size=None,
                        verbose_name="profile attributes",
                    ),
                ),
                ("retention", models.JSONField(blank=True, default=dict, verbose_name="retention")),
                (
                    "token_secret",
                    core.encryption.EncryptedField(
                        default=core.models.app.new_secret,
                        editable=False,
                        verbose_name="token secret",
                    ),
                ),
                ("old_token_secret", core.encryption.EncryptedField(editable=False, null=True)),
                ("old_token_secret_expires_at", models.DateTimeField(editable=False, null=True)),
                (
                    "hash_key",
                    core.encryption.EncryptedField(
                        default=core.models.app.new_secret, editable=False
                    ),
                ),
                ("revision", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        editable=False,
                        verbose_name="created",
                    ),
                ),
            ],
            options={
                "verbose_name": "app",
                "verbose_name_plural": "apps",
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=255, verbose_name="name")),
                (
                    "prefix",
                    models.CharField(editable=False, max_length=16, verbose_name="starts with"),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "scopes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[("send", "Send"), ("read", "Read"), ("manage", "Manage")]
                        ),
                        size=None,
                        verbose_name="scopes",
                    ),
                ),
                ("expires_at", models.DateTimeField(blank=True, null=True, verbose_name="expires")),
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
                        related_name="keys",
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
                "verbose_name_plural": "API keys",
            },
        ),
        migrations.CreateModel(
            name="IdempotencyKey",
            fields=[
                ("key", models.UUIDField(primary_key=True, serialize=False)),
                ("meaning", models.UUIDField()),
                ("result", models.JSONField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("expires_at__isnull", False)),
                        fields=["expires_at"],
                        name="idempotency_expiry",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("type", models.CharField(default="general", max_length=100, verbose_name="type")),
                (
                    "section",
                    models.CharField(default="system", max_length=100, verbose_name="section"),
                ),
                (
                    "priority",
                    models.CharField(
                        choices=[
                            ("low", "Low"),
                            ("normal", "Normal"),
                            ("high", "High"),
                            ("urgent", "Urgent"),
                        ],
                        default="normal",
                        verbose_name="priority",
                    ),
                ),
                (
                    "durability",
                    models.CharField(
                        choices=[
                            ("required", "Required"),
                            ("best_effort", "Best effort"),
                            ("none", "None"),
                        ],
                        default="required",
                        verbose_name="durability",
                    ),
                ),
                (
                    "channels",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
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
                        default=list,
                        size=None,
                        verbose_name="channels",
                    ),
                ),
                ("mandatory", models.BooleanField(default=False, verbose_name="mandatory")),
                ("sensitive", models.BooleanField(default=False, verbose_name="sensitive")),
                ("is_broadcast", models.BooleanField(default=False, verbose_name="broadcast")),
                ("has_attachments", models.BooleanField(default=False)),
                ("template", models.CharField(blank=True, max_length=100, verbose_name="template")),
                (
                    "template_version",
                    models.IntegerField(blank=True, null=True, verbose_name="template version"),
                ),
                ("workflow", models.CharField(blank=True, max_length=100, verbose_name="workflow")),
                (
                    "topics",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(),
                        blank=True,
                        default=list,
                        size=None,
                        verbose_name="topics",
                    ),
                ),
                ("group", models.CharField(blank=True, max_length=255, verbose_name="group")),
                (
                    "sender_id",
                    models.CharField(blank=True, max_length=255, verbose_name="sender id"),
                ),
                ("sender", models.JSONField(blank=True, null=True, verbose_name="sender")),
                (
                    "related_type",
                    models.CharField(blank=True, max_length=255, verbose_name="related type"),
                ),
                (
                    "related_id",
                    models.CharField(blank=True, max_length=255, verbose_name="related id"),
                ),
                (
                    "session_id",
                    models.CharField(blank=True, max_length=255, verbose_name="session id"),
                ),
                (
                    "producer",
                    models.CharField(default="api", max_length=255, verbose_name="producer"),
                ),
                ("event_id", models.CharField(blank=True, max_length=255, verbose_name="event id")),
                (
                    "event_type",
                    models.CharField(blank=True, max_length=255, verbose_name="event type"),
                ),
                ("metadata", models.JSONField(blank=True, default=dict, verbose_name="metadata")),
                ("skipped", models.JSONField(blank=True, default=list, verbose_name="skipped")),
                ("traceparent", models.CharField(blank=True, max_length=55)),
                ("send_at", models.DateTimeField(blank=True, null=True, verbose_name="send at")),
                ("expires_at", models.DateTimeField(blank=True, null=True, verbose_name="expires")),
                ("paused_at", models.DateTimeField(blank=True, null=True, verbose_name="paused")),
                (
                    "cancelled_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="cancelled"),
                ),
                (
                    "recalled_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="recalled"),
                ),
                (
                    "recall_reason",
                    models.CharField(blank=True, max_length=255, verbose_name="recall reason"),
                ),
                ("deleted_at", models.DateTimeField(blank=True, null=True, verbose_name="deleted")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), verbose_name="created"
                    ),
                ),
                (
                    "app",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "notification",
                "verbose_name_plural": "notifications",
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("filename", models.CharField(max_length=255, verbose_name="file name")),
                ("content_type", models.CharField(max_length=255, verbose_name="content type")),
                (
                    "content_id",
                    models.CharField(blank=True, max_length=255, verbose_name="content id"),
                ),
                ("data", models.BinaryField()),
                (
                    "notification",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="attachments",
                        to="core.notification",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Recipient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "external_id",
                    models.CharField(db_collation="C", max_length=255, verbose_name="id"),
                ),
                (
                    "name",
                    models.CharField(
                        blank=True, db_default="", default="", max_length=255, verbose_name="name"
                    ),
                ),
                (
                    "email",
                    models.CharField(
                        blank=True, db_default="", default="", max_length=320, verbose_name="email"
                    ),
                ),
                (
                    "phone",
                    models.CharField(
                        blank=True, db_default="", default="", max_length=32, verbose_name="phone"
                    ),
                ),
                (
                    "avatar_url",
                    models.CharField(
                        blank=True,
                        db_default="",
                        default="",
                        max_length=2048,
                        verbose_name="avatar URL",
                    ),
                ),
                (
                    "locale",
                    models.CharField(
                        blank=True, db_default="", default="", max_length=35, verbose_name="locale"
                    ),
                ),
                (
                    "timezone",
                    models.CharField(
                        blank=True,
                        db_default="",
                        default="",
                        max_length=64,
                        verbose_name="time zone",
                    ),
                ),
                (
                    "country",
                    models.CharField(
                        blank=True, db_default="", default="", max_length=2, verbose_name="country"
                    ),
                ),
                (
                    "region",
                    models.CharField(
                        blank=True, db_default="", default="", max_length=255, verbose_name="region"
                    ),
                ),
                (
                    "active",
                    models.BooleanField(db_default=True, default=True, verbose_name="active"),
                ),
                (
                    "attributes",
                    models.JSONField(
                        blank=True, db_default={}, default=dict, verbose_name="attributes"
                    ),
                ),
                (
                    "preferences",
                    models.JSONField(blank=True, null=True, verbose_name="preferences"),
                ),
                ("erased_at", models.DateTimeField(editable=False, null=True)),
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
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "recipient",
                "verbose_name_plural": "recipients",
            },
        ),
        migrations.CreateModel(
            name="Address",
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
                ("provider", models.CharField(blank=True, max_length=100, verbose_name="provider")),
                ("account", models.CharField(blank=True, max_length=100, verbose_name="account")),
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
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="addresses",
                        to="core.recipient",
                        verbose_name="recipient",
                    ),
                ),
            ],
            options={
                "verbose_name": "address",
                "verbose_name_plural": "addresses",
            },
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("locale", models.CharField(blank=True, max_length=35, verbose_name="locale")),
                ("variant", models.CharField(blank=True, max_length=100, verbose_name="variant")),
                ("is_template", models.BooleanField(default=False)),
                ("content", models.JSONField(default=dict, verbose_name="content")),
                ("layout", models.TextField(blank=True)),
                ("app_settings", models.JSONField(blank=True, default=dict)),
                ("data", models.JSONField(blank=True, default=dict, verbose_name="data")),
                ("overrides", models.JSONField(blank=True, default=dict)),
                (
                    "search",
                    django.contrib.postgres.search.SearchVectorField(editable=False, null=True),
                ),
                (
                    "notification",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="snapshots",
                        to="core.notification",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="notification",
            name="parent_broadcast",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="core.notification",
            ),
        ),
        migrations.AddField(
            model_name="notification",
            name="edited_snapshot",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="core.snapshot",
            ),
        ),
        migrations.CreateModel(
            name="AuditRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("actor", models.TextField(verbose_name="who")),
                ("action", models.TextField(verbose_name="action")),
                ("subject", models.TextField(verbose_name="subject")),
                (
                    "before",
                    models.JSONField(
                        encoder=django.core.serializers.json.DjangoJSONEncoder,
                        null=True,
                        verbose_name="before",
                    ),
                ),
                (
                    "after",
                    models.JSONField(
                        encoder=django.core.serializers.json.DjangoJSONEncoder,
                        null=True,
                        verbose_name="after",
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), verbose_name="when"
                    ),
                ),
                (
                    "app",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "audit record",
                "verbose_name_plural": "audit log",
                "indexes": [models.Index(fields=["app", "id"], name="audit_by_app")],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("editor", "Editor"),
                            ("manager", "Manager"),
                        ],
                        default="viewer",
                        verbose_name="role",
                    ),
                ),
                (
                    "app",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "role",
                "verbose_name_plural": "roles",
                "constraints": [
                    models.UniqueConstraint(fields=("user", "app"), name="one_role_per_app")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(fields=["app", "id"], name="recipient_by_app"),
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(
                django.db.models.functions.text.Lower("email"),
                condition=models.Q(("email", ""), _negated=True),
                name="recipient_by_email",
            ),
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(
                condition=models.Q(("phone", ""), _negated=True),
                fields=["phone"],
                name="recipient_by_phone",
            ),
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(
                condition=models.Q(("erased_at__isnull", False)),
                fields=["erased_at"],
                name="recipient_erased",
            ),
        ),
        migrations.AddConstraint(
            model_name="recipient",
            constraint=models.UniqueConstraint(
                fields=("app", "external_id"), name="recipient_id_per_app"
            ),
        ),
        migrations.AddConstraint(
            model_name="address",
            constraint=models.UniqueConstraint(
                models.F("app"),
                django.db.models.functions.text.MD5("address"),
                condition=models.Q(("channel", "push")),
                name="device_has_one_owner",
            ),
        ),
        migrations.AddIndex(
            model_name="snapshot",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("search__isnull", False)),
                fields=["search"],
                name="snapshot_search",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["app", "id"], name="notification_by_app"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(
                    ("recalled_at__isnull", False), ("cancelled_at__isnull", False), _connector="OR"
                ),
                fields=["id"],
                include=("recalled_at", "cancelled_at"),
                name="notification_withdrawn",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("group", ""), _negated=True),
                fields=["app", "group"],
                name="notification_group",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("related_id", ""), _negated=True),
                fields=["app", "related_id"],
                name="notification_related_id",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("session_id", ""), _negated=True),
                fields=["app", "session_id"],
                name="notification_session_id",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("event_id", ""), _negated=True),
                fields=["app", "event_id"],
                name="notification_event_id",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("sender_id", ""), _negated=True),
                fields=["app", "sender_id"],
                name="notification_sender_id",
            ),
        ),
    ]
