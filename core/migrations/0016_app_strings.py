from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0015_former_address_by_text")]
    operations = [
        migrations.AddField(
            "app",
            "strings",
            models.JSONField(blank=True, db_default={}, default=dict, verbose_name="strings"),
        )
    ]
