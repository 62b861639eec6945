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

-- name: has_other_work
SELECT (SELECT min(closes_at) FROM workflows_opendigest) <= statement_timestamp()
    OR (SELECT min(id) FROM workflows_trigger WHERE sweep_after IS NOT NULL) IS NOT NULL
    OR (SELECT min(id) FROM workflows_eventarrival WHERE is_pending) IS NOT NULL;

-- name: claim_runs
-- The row lock is the claim: a worker that dies gives its runs back untouched.
SELECT id, version_id, trigger_id, recipient_id, is_bulk, step, wake_at, history::json, data_bytes,
       data IS NOT NULL AS has_own_data, wait_key
  FROM workflows_run
 WHERE status = 'waiting' AND app_id = %(app)s AND is_bulk = %(is_bulk)s
   AND wake_at <= statement_timestamp()
 ORDER BY wake_at
 LIMIT %(limit)s
   FOR UPDATE SKIP LOCKED;

-- name: passed_over
-- By recipient, the oldest due run that a claim skipped because another worker holds it.
SELECT recipient_id, min(wake_at)
  FROM workflows_run
 WHERE status = 'waiting' AND app_id = %(app)s AND is_bulk = %(is_bulk)s
   AND wake_at < %(before)s AND id NOT IN (SELECT unnest(%(claimed)s::bigint[]))
 GROUP BY recipient_id;

-- name: digest_events
-- For each of these runs: the first runs of its digest, itself among them, and their total.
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

-- name: digest_members
SELECT carrier.id, member.*
  FROM unnest(%(ids)s::bigint[]) AS carrier (id),
       LATERAL (
           SELECT id, trigger_id, data_bytes, data IS NOT NULL,
                  (SELECT cancelled_at IS NULL AND coalesce(expires_at > %(now)s, true)
                     FROM workflows_trigger WHERE id = trigger_id),
                  version_id, history::json, coalesce(first_merged_into, merged_into_id), ended_at
             FROM workflows_run
            WHERE id = carrier.id OR merged_into_id = carrier.id
            ORDER BY id
            LIMIT %(limit)s
       ) AS member
 ORDER BY member.id;

-- name: share_triggers
-- A cancel locks its triggers for update. So it comes before this batch, or sees what it wrote.
SELECT id, data::json, options::json, expires_at, cancelled_at, paused, tenant
  FROM workflows_trigger
 WHERE id = ANY(%(ids)s::bigint[])
 ORDER BY id
   FOR KEY SHARE;

-- name: save_runs
UPDATE workflows_run AS run
   SET (status, step, wake_at, history, digest_key, wait_key, reason, error, ended_at)
     = (given.status, given.step, given.wake_at, given.history, given.digest_key, given.wait_key,
        given.reason, given.error, given.ended_at)
  FROM json_populate_recordset(NULL::workflows_run, %(rows)s) AS given
 WHERE run.id = given.id;

-- name: add_to_tallies
INSERT INTO workflows_steptally AS stored (version_id, step, event, count)
SELECT version_id, step, event, count
  FROM json_populate_recordset(NULL::workflows_steptally, %(rows)s)
 ORDER BY version_id, step, event
    ON CONFLICT (version_id, step, event) DO UPDATE SET count = stored.count + excluded.count;
