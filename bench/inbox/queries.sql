-- name: add_recipients
INSERT INTO core_recipient (app_id, external_id)
SELECT %(app_id)s, 'person-' || n FROM generate_series(1, %(count)s) AS n;

-- name: plan_messages
-- Messages are a second apart, and each inbox is spread over the whole table, as time would do it.
-- Of each hundred, 2 are the heavy inbox's, 1 is expired, 7 are other single sends, and the rest
-- are copies of broadcasts. A single send has its own notification, whose id is its number.
CREATE TABLE planned AS
SELECT n, kind,
       CASE kind WHEN 'broadcast' THEN %(total)s + 1 + n / %(crowd)s ELSE n END AS notification_id,
       CASE kind WHEN 'heavy' THEN %(heavy)s WHEN 'light' THEN %(light)s
                 WHEN 'expired' THEN %(neglected)s WHEN 'unread' THEN %(neglected)s
                 ELSE %(first_of_crowd)s + n %% %(crowd)s END AS recipient_id
  FROM generate_series(1, %(total)s) AS n,
       LATERAL (SELECT CASE WHEN n %% 50 = 0 THEN 'heavy'
                            WHEN n %% 100 = 1 THEN 'expired'
                            WHEN n %% 5000 = 2 THEN 'unread'
                            WHEN n %% (%(total)s / 100) = 3 THEN 'light'
                            WHEN n %% 100 BETWEEN 10 AND 16 THEN 'single'
                            ELSE 'broadcast' END AS kind) AS chosen;

-- name: planned_notifications
SELECT DISTINCT ON (notification_id) notification_id, kind, recipient_id
  FROM planned
 ORDER BY notification_id;

-- name: copy_notifications
-- Copies of one row that the ORM made, so that this needs no list of columns.
INSERT INTO core_notification
SELECT (jsonb_populate_record(model, jsonb_build_object(
           'id', snapshot.id, 'is_broadcast', snapshot.id > %(total)s,
           'recalled_at', CASE WHEN snapshot.id %% 1000 = 10 THEN now() END))).*
  FROM core_notification AS model, core_snapshot AS snapshot;

-- name: add_messages
-- The oldest twentieth of the light inbox, and as few messages of the heavy one, are in `activity`.
INSERT INTO inbox_message
       (recipient_id, notification_id, snapshot_id, sent_at, visible_at, expires_at, read_at, section)
SELECT recipient_id, notification_id, notification_id, at, at,
       CASE kind WHEN 'expired' THEN at ELSE %(never)s END,
       CASE WHEN kind NOT IN ('expired', 'unread') AND n < %(total)s * 0.95 THEN at END,
       CASE WHEN kind = 'light' AND n < %(total)s / 20 OR kind = 'heavy' AND n <= 250
            THEN 'activity' ELSE 'system' END
  FROM planned, LATERAL (SELECT now() - make_interval(secs => %(total)s + 60 - n) AS at) AS dated
 ORDER BY n;

-- name: move_sequences
SELECT setval(pg_get_serial_sequence(name, 'id'), 2 * %(total)s)
  FROM unnest(ARRAY['core_notification', 'core_snapshot']) AS name;
