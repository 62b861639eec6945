"""Every statement that changes entries appends what it changed to the tallies.

Statement triggers cost one small insert however many rows a statement touches, and no writer ever
waits for another, since nothing shared is updated.
"""

from django.db import migrations

# `entries` and `listed` say what one of these rows adds to the columns of those names.
ROWS = """
    SELECT app_id, created_at, updated_at, channel, account_id, type, variant, status, reason,
           error_class, CASE WHEN source = 'broadcast' THEN notification_id END AS broadcast_id,
           {entries} AS entries, {listed} * (durability <> 'none')::int AS listed,
           (date_part('epoch', sent_at - first_due_at) * 1000)::bigint AS latency_ms
      FROM {table}
     WHERE kind = 'message' AND deleted_at IS NULL
"""
ARRIVED = ROWS.format(table="new_rows", entries="1", listed="1")
LEFT = ROWS.format(table="old_rows", entries="-1", listed="-1")
# A finished entry stays in the figures when it is cleaned up.
REMOVED = ROWS.format(
    table="old_rows",
    entries="-(status IN ('pending', 'failed', 'sent_unconfirmed'))::int",
    listed="-1",
)

# A dead letter is dated by its death, so that deleting it takes it out of the right bucket.
TRIGGER = """
CREATE FUNCTION outbox_tally_{event}() RETURNS trigger LANGUAGE plpgsql SET jit = off AS $$
BEGIN
    INSERT INTO outbox_tally (
        app_id, at, changed_at, channel, account_id, type, broadcast_id, variant, status, reason,
        error_class, span, entries, listed, timed, latency_ms
    )
    SELECT app_id, date_bin('1 minute', created_at, 'epoch'),
           date_bin('1 minute', CASE status WHEN 'dead' THEN updated_at ELSE now() END, 'epoch'),
           channel, account_id, type,
           -- The messages of a broadcast's workflow count as its own. One probe for each group.
           CASE WHEN broadcast_id IS NOT NULL THEN coalesce(
               (SELECT parent_broadcast_id FROM core_notification WHERE id = changes.broadcast_id),
               broadcast_id
           ) END,
           variant, status, reason, error_class, 0,
           sum(entries), sum(listed),
           coalesce(sum(entries) FILTER (WHERE latency_ms IS NOT NULL), 0),
           coalesce(sum(entries * latency_ms), 0)
      FROM ({rows}) AS changes
     GROUP BY 1, 2, 3, 4, 5, 6, changes.broadcast_id, 8, 9, 10, 11
    HAVING sum(entries) <> 0 OR sum(listed) <> 0 OR sum(entries * latency_ms) <> 0
        OR sum(entries) FILTER (WHERE latency_ms IS NOT NULL) <> 0;
    RETURN NULL;
END $$;

CREATE TRIGGER tally_{event} AFTER {event} ON outbox_entry REFERENCING {tables}
    FOR EACH STATEMENT EXECUTE FUNCTION outbox_tally_{event}();
"""

# Unfolded rows live for seconds, so vacuum by their number and not by the table's size.
STORAGE = """
ALTER TABLE outbox_tally SET (
    fillfactor = 80, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000
);
ALTER TABLE outbox_movement SET (fillfactor = 80);
"""


def trigger(event: str, tables: str, rows: str) -> migrations.RunSQL:
    create = TRIGGER.format(event=event, tables=tables, rows=rows)
    return migrations.RunSQL([create], f"DROP FUNCTION outbox_tally_{event} CASCADE")


class Migration(migrations.Migration):
    dependencies = [("outbox", "0001_initial")]
    operations = [
        trigger("insert", "NEW TABLE new_rows", ARRIVED),
        trigger("update", "NEW TABLE new_rows OLD TABLE old_rows", f"{ARRIVED} UNION ALL {LEFT}"),
        trigger("delete", "OLD TABLE old_rows", REMOVED),
        migrations.RunSQL(STORAGE, migrations.RunSQL.noop),
    ]
