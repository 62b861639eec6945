-- name: commit_without_waiting
SET LOCAL synchronous_commit = off;

-- name: limit_lock_wait (prepared)
SELECT set_config('lock_timeout', %(milliseconds)s, true);
