"""Vacuums the entry table by the number of dead rows, whatever its size.

Each entry is rewritten twice on its way out. By default a table of ten million rows would gather
two million dead ones, in front of every lane's head, before anything removed them.
"""

from django.db import migrations

SETTINGS = {
    "autovacuum_vacuum_threshold": 50_000,
    "autovacuum_vacuum_scale_factor": 0.005,
    "autovacuum_analyze_scale_factor": 0.02,
    "autovacuum_vacuum_cost_limit": 1000,
    # Otherwise vacuum skips the indexes while dead rows are a small share of the table.
    "vacuum_index_cleanup": "on",
}
ASSIGNMENTS = ", ".join(f"{name} = {value}" for name, value in SETTINGS.items())


class Migration(migrations.Migration):
    dependencies = [("outbox", "0002_tallies")]
    operations = [
        migrations.RunSQL(
            f"ALTER TABLE outbox_entry SET ({ASSIGNMENTS})",
            f"ALTER TABLE outbox_entry RESET ({', '.join(SETTINGS)})",
        )
    ]
