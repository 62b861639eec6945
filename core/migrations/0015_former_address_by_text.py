from django.contrib.postgres.operations import AddIndexConcurrently
from django.db import migrations, models
from django.db.models.functions import MD5, Lower


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("core", "0014_tracking")]
    operations = [
        AddIndexConcurrently(
            "formeraddress", models.Index(MD5(Lower("address")), name="former_address_by_text")
        )
    ]
