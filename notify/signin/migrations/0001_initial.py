import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    """Takes over the console's table of login attempts as it is."""

    initial = True

    dependencies = [("console", "0002_move_login_attempts")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="LoginAttempt",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("username", models.CharField(db_index=True, max_length=64)),
                        ("network", models.CharField(db_index=True, max_length=64)),
                        (
                            "at",
                            models.DateTimeField(
                                db_default=django.db.models.functions.datetime.Now(), db_index=True
                            ),
                        ),
                    ],
                    options={"db_table": "console_loginattempt"},
                )
            ]
        )
    ]
