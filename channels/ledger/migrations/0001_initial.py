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
            name="ChannelEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("platform", models.CharField(max_length=100, verbose_name="platform")),
                ("account", models.CharField(blank=True, max_length=100, verbose_name="account")),
                ("platform_type", models.CharField(max_length=64, verbose_name="native type")),
                (
                    "tier",
                    models.CharField(
                        choices=[("t1", "t1 routine"), ("t2", "t2 notice"), ("t3", "t3 request")],
                        verbose_name="tier",
                    ),
                ),
                (
                    "category",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("join", "Someone joined"),
                            ("leave", "Someone left"),
                            ("recall", "A message was recalled"),
                            ("ban", "A ban was set or lifted"),
                            ("admin", "Roles or settings changed"),
                            ("friend_request", "Someone asked to be a friend"),
                            ("group_request", "A request to join a group"),
                            ("poke", "Someone was poked"),
                            ("reaction", "A reaction changed"),
                            ("button", "A button was pressed"),
                            ("item", "An item was shared or changed"),
                            ("vote", "A poll changed"),
                            ("link", "The link went up or down"),
                            ("unknown", "The frame was not understood"),
                        ],
                        verbose_name="category",
                    ),
                ),
                (
                    "channel_id",
                    models.CharField(blank=True, max_length=128, verbose_name="channel"),
                ),
                (
                    "channel_type",
                    models.CharField(
                        blank=True,
                        choices=[("direct", "Direct"), ("group", "Group")],
                        verbose_name="channel type",
                    ),
                ),
                ("group_id", models.CharField(blank=True, max_length=128, verbose_name="group")),
                ("actor_id", models.CharField(blank=True, max_length=128, verbose_name="actor")),
                (
                    "actor_role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner"),
                            ("member", "Member"),
                            ("system", "System"),
                            ("unknown", "Unknown"),
                        ],
                        default="unknown",
                        verbose_name="actor's role",
                    ),
                ),
                ("target_id", models.CharField(blank=True, max_length=128, verbose_name="target")),
                (
                    "self_related",
                    models.BooleanField(default=False, verbose_name="concerns the bot"),
                ),
                (
                    "message_id",
                    models.CharField(blank=True, max_length=128, verbose_name="message"),
                ),
                ("fingerprint", models.UUIDField(editable=False)),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), verbose_name="time"
                    ),
                ),
                (
                    "app",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "channel event",
                "verbose_name_plural": "channel events",
                "indexes": [
                    models.Index(fields=["app", "created_at", "id"], name="ledger_event_list"),
                    models.Index(fields=["created_at"], name="ledger_event_sweep"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("app", "fingerprint"), name="ledger_one_row_per_frame"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="FrameCounter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("platform", models.CharField(max_length=100, verbose_name="platform")),
                ("account", models.CharField(blank=True, max_length=100, verbose_name="account")),
                ("platform_type", models.CharField(max_length=64, verbose_name="native type")),
                (
                    "tier",
                    models.CharField(
                        choices=[("t1", "t1 routine"), ("t2", "t2 notice"), ("t3", "t3 request")],
                        verbose_name="tier",
                    ),
                ),
                (
                    "category",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("join", "Someone joined"),
                            ("leave", "Someone left"),
                            ("recall", "A message was recalled"),
                            ("ban", "A ban was set or lifted"),
                            ("admin", "Roles or settings changed"),
                            ("friend_request", "Someone asked to be a friend"),
                            ("group_request", "A request to join a group"),
                            ("poke", "Someone was poked"),
                            ("reaction", "A reaction changed"),
                            ("button", "A button was pressed"),
                            ("item", "An item was shared or changed"),
                            ("vote", "A poll changed"),
                            ("link", "The link went up or down"),
                            ("unknown", "The frame was not understood"),
                        ],
                        verbose_name="category",
                    ),
                ),
                ("count", models.BigIntegerField(verbose_name="count")),
                ("first_seen_at", models.DateTimeField(verbose_name="first seen")),
                ("last_seen_at", models.DateTimeField(verbose_name="last seen")),
                (
                    "app",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.app",
                        verbose_name="app",
                    ),
                ),
            ],
            options={
                "verbose_name": "frame counter",
                "verbose_name_plural": "frame counters",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("app", "platform", "account", "platform_type"),
                        name="ledger_one_counter_per_type",
                    )
                ],
            },
        ),
    ]
