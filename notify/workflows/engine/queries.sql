-- name: due_lanes
-- One probe of `run_waiting` for each lane, however many runs sleep behind it.
SELECT app.app_id, lane.is_bulk
  FROM (SELECT DISTINCT app_id FROM workflows_version) AS app,
       (VALUES (false), (true)) AS lane (is_bulk),
       LATERAL (
           SELECT wake_at
             FROM workflows_run
            WHERE status = 'waiting' AND app_id = app.app_id AND is_bulk = lane.is_bulk
              AND wake_at <= statement_timestamp()
            ORDER BY wake_at
            LIMIT 1
       ) AS oldest
 ORDER BY lane.is_bulk, oldest.wake_at;

-- name: has_chores
SELECT (SELECT min(closes_at) FROM workflows_opendigest) <= statement_timestamp()
    OR (SELECT min(id) FROM workflows_trigger WHERE sweep_after IS NOT NULL) IS NOT NULL;

-- name: claim_runs
-- The row lock is the claim: a worker that dies gives its runs back untouched.
SELECT id, version_id, trigger_id, recipient_id, is_bulk, step, wake_at, history, data_bytes,
       data IS NOT NULL AS has_own_data
  FROM workflows_run
 WHERE status = 'waiting' AND app_id = %(app)s AND is_bulk = %(is_bulk)s
   AND wake_at <= statement_timestamp()
 ORDER BY wake_at
 LIMIT %(limit)s
   FOR UPDATE SKIP LOCKED;

-- name: digest_events
-- For each of these runs: the first that it stands for, itself among them, and their number.
SELECT carrier.id, event.*
  FROM unnest(%(ids)s::bigint[]) AS carrier (id),
       LATERAL (
           SELECT member.id, member.trigger_id, member.data_bytes, member.data IS NOT NULL,
                  count(*) OVER ()
             FROM workflows_run AS member
            WHERE (member.id = carrier.id OR member.merged_into_id = carrier.id)
              AND (SELECT cancelled_at IS NULL AND coalesce(expires_at > %(now)s, true)
                     FROM workflows_trigger WHERE id = member.trigger_id)
            ORDER BY member.id
            LIMIT %(limit)s
       ) AS event
 ORDER BY event.id;

-- name: share_triggers
-- A cancel locks its triggers for update. So it comes before this batch, or sees what it wrote.
SELECT id, data, options, expires_at, cancelled_at, paused
  FROM workflows_trigger
 WHERE id = ANY(%(ids)s::bigint[])
 ORDER BY id
   FOR KEY SHARE;

-- name: join_digests
-- Opens each window, or locks the one that is open, so that it cannot close before the commit.
INSERT INTO workflows_opendigest AS stored (key, closes_at)
SELECT key, closes_at
  FROM json_populate_recordset(NULL::workflows_opendigest, %(rows)s)
 ORDER BY key
    ON CONFLICT (key) DO UPDATE SET closes_at = stored.closes_at
RETURNING key, closes_at;

-- name: take_due_digests
-- It waits for a worker that is joining. Skipping would let a busy key stay open for ever.
WITH due AS MATERIALIZED (
    SELECT key
      FROM workflows_opendigest
     WHERE closes_at <= statement_timestamp() AND key = ANY(ARRAY(
               SELECT key FROM workflows_opendigest
                WHERE closes_at <= statement_timestamp() ORDER BY closes_at LIMIT %(limit)s
           ))
     ORDER BY key
       FOR UPDATE
)
DELETE FROM workflows_opendigest WHERE key IN (SELECT key FROM due) RETURNING key;

-- name: close_digests
-- A statement of its own, so that it sees the runs of the joiners that `take_due_digests` awaited.
WITH member AS MATERIALIZED (
    SELECT id, digest_key
      FROM workflows_run
     WHERE digest_key = ANY(%(keys)s::uuid[])
     ORDER BY id
       FOR UPDATE
), placed AS MATERIALIZED (
    SELECT id, nullif(min(id) OVER (PARTITION BY digest_key), id) AS merged_into_id FROM member
), of_earlier_digests AS (
    UPDATE workflows_run AS run
       SET merged_into_id = placed.merged_into_id
      FROM placed
     WHERE run.merged_into_id = placed.id AND placed.merged_into_id IS NOT NULL
)
UPDATE workflows_run AS run
   SET digest_key = NULL,
       merged_into_id = placed.merged_into_id,
       status = CASE WHEN placed.merged_into_id IS NULL THEN 'waiting' ELSE 'merged' END,
       wake_at = CASE WHEN placed.merged_into_id IS NULL THEN least(run.wake_at, now()) END,
       ended_at = CASE WHEN placed.merged_into_id IS NOT NULL THEN now() END
  FROM placed
 WHERE run.id = placed.id;

-- name: tie_messages
-- A digest's message is tied to every trigger that it speaks for.
INSERT INTO workflows_stepmessage (trigger_id, notification_id)
SELECT DISTINCT coalesce(member.trigger_id, given.trigger_id), given.notification_id
  FROM json_to_recordset(%(rows)s) AS given (notification_id bigint, trigger_id bigint, run bigint)
  LEFT JOIN LATERAL (
           SELECT trigger_id
             FROM workflows_run
            WHERE given.run IS NOT NULL AND (id = given.run OR merged_into_id = given.run)
              AND (SELECT cancelled_at IS NULL AND coalesce(expires_at > %(now)s, true)
                     FROM workflows_trigger WHERE id = trigger_id)
           OFFSET 0
       ) AS member ON true;

-- name: save_runs
UPDATE workflows_run AS run
   SET (status, step, wake_at, history, digest_key, reason, error, ended_at)
     = (given.status, given.step, given.wake_at, given.history, given.digest_key, given.reason,
        given.error, given.ended_at)
  FROM json_populate_recordset(NULL::workflows_run, %(rows)s) AS given
 WHERE run.id = given.id;

-- name: add_to_tallies
INSERT INTO workflows_steptally AS stored (version_id, step, event, count)
SELECT version_id, step, event, count
  FROM json_populate_recordset(NULL::workflows_steptally, %(rows)s)
 ORDER BY version_id, step, event
    ON CONFLICT (version_id, step, event) DO UPDATE SET count = stored.count + excluded.count;
