"""A receipt that waits for its entry remembers by which way it came."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("outbox", "0009_engagement")]
    operations = [
        migrations.AddField("unmatchedreceipt", "source", models.TextField(db_default="hook"))
    ]
