from django.contrib.postgres.operations import AddIndexConcurrently
from django.db import migrations, models

TABLE = "preferences_hourlycount"


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("preferences", "0004_topic_kind")]

    operations = [
        migrations.AddField(
            model_name="hourlycount", name="tenant", field=models.CharField(db_default="")
        ),
        # The index is built first and concurrently, so that the constraint blocks no send.
        migrations.RunSQL(
            [
                "DROP INDEX CONCURRENTLY IF EXISTS one_count_per_tenant",
                "CREATE UNIQUE INDEX CONCURRENTLY one_count_per_tenant"
                f" ON {TABLE} (recipient_id, type, tenant)",
            ],
            migrations.RunSQL.noop,
        ),
        migrations.RunSQL(
            [
                f"ALTER TABLE {TABLE} DROP CONSTRAINT one_count_per_type,"
                " ADD CONSTRAINT one_count_per_tenant UNIQUE USING INDEX one_count_per_tenant",
            ],
            [
                f"DELETE FROM {TABLE} WHERE tenant <> ''",
                f"ALTER TABLE {TABLE} DROP CONSTRAINT one_count_per_tenant,"
                " ADD CONSTRAINT one_count_per_type UNIQUE (recipient_id, type)",
            ],
            state_operations=[
                migrations.RemoveConstraint(model_name="hourlycount", name="one_count_per_type"),
                migrations.AddConstraint(
                    model_name="hourlycount",
                    constraint=models.UniqueConstraint(
                        fields=("recipient", "type", "tenant"), name="one_count_per_tenant"
                    ),
                ),
            ],
        ),
        AddIndexConcurrently(
            model_name="consent",
            index=models.Index(
                condition=models.Q(("tenant", ""), _negated=True),
                fields=["app", "tenant"],
                name="consent_by_tenant",
            ),
        ),
    ]
