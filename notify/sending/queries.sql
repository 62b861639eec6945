-- name: store_notifications (prepared)
-- Headers and their snapshots in one round trip. Ids rise in the order of the rows given.
WITH item AS MATERIALIZED (
    SELECT nextval('core_notification_id_seq') AS id, header, snapshots
      FROM jsonb_to_recordset(%(rows)s) AS given (header jsonb, snapshots jsonb)
), header AS (
    INSERT INTO core_notification
    SELECT stored.*
      FROM item, jsonb_populate_record(
               NULL::core_notification,
               item.header || jsonb_build_object('id', item.id, 'created_at', now())
           ) AS stored
), snapshot AS (
    INSERT INTO core_snapshot (
        notification_id, locale, variant, is_template, content, layout, data, overrides,
        app_settings, search
    )
    SELECT item.id, locale, variant, is_template, content, layout, data, overrides,
           app_settings, search
      FROM item, jsonb_populate_recordset(NULL::core_snapshot, item.snapshots)
    RETURNING notification_id, id
)
-- The time comes once, since reading it costs more than the rest of a row.
SELECT notification_id, id, CASE WHEN id = min(id) OVER () THEN now() END FROM snapshot ORDER BY id;

-- name: commit_without_waiting
SET LOCAL synchronous_commit = off;
