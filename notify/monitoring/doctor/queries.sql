-- name: server_facts
SELECT current_setting('server_encoding'),
       (SELECT datctype FROM pg_database WHERE datname = current_database()),
       current_setting('max_connections')::int,
       ARRAY(
           SELECT name FROM pg_settings
            WHERE name IN ('fsync', 'synchronous_commit', 'autovacuum') AND setting = 'off'
       ),
       (SELECT coalesce(max(date_part('epoch', statement_timestamp() - xact_start)), 0)
          FROM pg_stat_activity
         WHERE datname = current_database() AND backend_type = 'client backend');
