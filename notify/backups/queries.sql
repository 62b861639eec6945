-- name: begin_snapshot
-- Every table as of one moment.
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;

-- name: allow_long_copies
SELECT set_config('statement_timeout', '0', true),
       set_config('idle_in_transaction_session_timeout', '0', true),
       set_config('datestyle', 'ISO', true),
       set_config('intervalstyle', 'postgres', true);

-- name: list_tables
SELECT class.relname::text, array_agg(attribute.attname::text ORDER BY attribute.attnum)
  FROM pg_class AS class
  JOIN pg_attribute AS attribute ON attribute.attrelid = class.oid
 WHERE class.relnamespace = current_schema()::regnamespace AND class.relkind = 'r'
   AND class.relname <> 'django_migrations'
   AND attribute.attnum > 0 AND NOT attribute.attisdropped AND attribute.attgenerated = ''
 GROUP BY 1
 ORDER BY 1;

-- name: read_sequences
SELECT name, last_value
  FROM unnest(%(columns)s::text[]) AS name,
       pg_sequence_last_value(pg_get_serial_sequence(quote_ident(%(table)s), name)) AS last_value
 WHERE last_value IS NOT NULL;

-- name: advance_sequence
-- Never back: a rollback does not undo this, and would leave rows with higher keys.
SELECT setval(sequence, greatest(%(value)s, pg_sequence_last_value(sequence)))
  FROM pg_get_serial_sequence(quote_ident(%(table)s), %(column)s) AS sequence;

-- name: pause_every_app
-- In SQL, since the tables may be as an older release had them.
WITH renewed AS (UPDATE core_app SET revision = gen_random_uuid() RETURNING id)
INSERT INTO outbox_pause (app_id, channel)
SELECT id, '' FROM renewed
    ON CONFLICT DO NOTHING;

-- name: is_in_use
SELECT EXISTS (SELECT FROM core_app);
