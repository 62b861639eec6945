-- name: end_stuck_sessions
-- Only Notify's own: the same database, user and application name as this session.
SELECT pid, pg_terminate_backend(pid)
  FROM pg_stat_activity
 WHERE datname = current_database() AND usename = session_user
   AND application_name = current_setting('application_name') AND application_name <> ''
   AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite')
   AND query_start < statement_timestamp() - make_interval(secs => %(seconds)s);

-- name: try_upgrade_lock
SELECT pg_try_advisory_xact_lock(hashtextextended('notify: upgrade', 0));

-- name: count_index_builds
SELECT count(*) FROM pg_stat_progress_create_index WHERE datname = current_database();

-- name: create_migration_steps
-- A row for each finished step. The table exists only while an upgrade is unfinished.
CREATE TABLE IF NOT EXISTS migration_step (migration text NOT NULL);

-- name: count_migration_steps
SELECT count(*) FROM migration_step WHERE migration = %(migration)s;

-- name: record_migration_step
INSERT INTO migration_step VALUES (%(migration)s);

-- name: drop_migration_steps
DROP TABLE IF EXISTS migration_step;
