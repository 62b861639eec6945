from django.db import migrations


class Migration(migrations.Migration):
    """The model moves to `signin`, and its table stays."""

    dependencies = [("console", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel("LoginAttempt")]
        )
    ]
