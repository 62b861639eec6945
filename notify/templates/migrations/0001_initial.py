import django.contrib.postgres.fields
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
            name="Template",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("type", models.CharField(blank=True, max_length=100, verbose_name="type")),
                ("section", models.CharField(blank=True, max_length=100, verbose_name="section")),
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
                        blank=True,
                        null=True,
                        size=None,
                        verbose_name="channels",
                    ),
                ),
                ("layout", models.CharField(blank=True, max_length=100, verbose_name="layout")),
                (
                    "variables",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(),
                        blank=True,
                        default=list,
                        size=None,
                        verbose_name="variables",
                    ),
                ),
                (
                    "default_locale",
                    models.CharField(blank=True, max_length=35, verbose_name="default locale"),
                ),
                ("locales", models.JSONField(default=dict, verbose_name="content")),
                (
                    "version",
                    models.PositiveIntegerField(default=0, editable=False, verbose_name="version"),
                ),
                ("code", models.CharField(max_length=100, verbose_name="code")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("active", "Active"),
                            ("archived", "Archived"),
                        ],
                        default="draft",
                        editable=False,
                        verbose_name="status",
                    ),
                ),
                (
                    "active_version",
                    models.PositiveIntegerField(
                        editable=False, null=True, verbose_name="version in use"
                    ),
                ),
                (
                    "sample_data",
                    models.JSONField(blank=True, default=dict, verbose_name="sample data"),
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
                "verbose_name": "template",
                "verbose_name_plural": "templates",
            },
        ),
        migrations.CreateModel(
            name="TemplateVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("type", models.CharField(blank=True, max_length=100, verbose_name="type")),
                ("section", models.CharField(blank=True, max_length=100, verbose_name="section")),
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
                        blank=True,
                        null=True,
                        size=None,
                        verbose_name="channels",
                    ),
                ),
                ("layout", models.CharField(blank=True, max_length=100, verbose_name="layout")),
                (
                    "variables",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(),
                        blank=True,
                        default=list,
                        size=None,
                        verbose_name="variables",
                    ),
                ),
                (
                    "default_locale",
                    models.CharField(blank=True, max_length=35, verbose_name="default locale"),
                ),
                ("locales", models.JSONField(default=dict, verbose_name="content")),
                (
                    "version",
                    models.PositiveIntegerField(default=0, editable=False, verbose_name="version"),
                ),
                ("created_by", models.TextField(verbose_name="created by")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), verbose_name="created"
                    ),
                ),
                (
                    "template",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="templates.template",
                        verbose_name="template",
                    ),
                ),
            ],
            options={
                "verbose_name": "template version",
                "verbose_name_plural": "template versions",
            },
        ),
        migrations.CreateModel(
            name="Layout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=100, verbose_name="code")),
                ("name", models.CharField(blank=True, max_length=255, verbose_name="name")),
                ("html", models.TextField(verbose_name="HTML")),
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
                "verbose_name": "layout",
                "verbose_name_plural": "layouts",
                "constraints": [
                    models.UniqueConstraint(fields=("app", "code"), name="layout_code_per_app")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="template",
            constraint=models.UniqueConstraint(
                fields=("app", "code"), name="template_code_per_app"
            ),
        ),
        migrations.AddConstraint(
            model_name="template",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("active_version__isnull", False), ("status", "active")),
                    models.Q(
                        models.Q(("status", "active"), _negated=True),
                        ("active_version__isnull", True),
                    ),
                    _connector="OR",
                ),
                name="only_an_active_template_has_a_version_in_use",
            ),
        ),
        migrations.AddConstraint(
            model_name="templateversion",
            constraint=models.UniqueConstraint(
                fields=("template", "version"), name="version_per_template"
            ),
        ),
    ]
