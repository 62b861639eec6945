from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("retention", "0001_initial")]

    operations = [
        migrations.AddField("sweep", "held_until", models.DateTimeField(null=True)),
        migrations.AddField("sweep", "removed", models.BigIntegerField(db_default=0)),
        migrations.AddField("sweep", "wasted_seconds", models.FloatField(db_default=0)),
    ]
