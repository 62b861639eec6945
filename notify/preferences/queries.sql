-- name: add_members
-- An existing member only changes origin, and only from one in `weaker`. With a `source`, each
-- new member also gets a row in the history of consents.
WITH written AS (
    INSERT INTO preferences_topicmember AS stored (topic_id, recipient_id, origin)
    SELECT topic_id, recipient_id, %(origin)s
      FROM unnest(%(topics)s::bigint[], %(recipients)s::bigint[]) AS wanted (topic_id, recipient_id)
     ORDER BY topic_id, recipient_id
        ON CONFLICT (topic_id, recipient_id) DO UPDATE SET origin = excluded.origin
     WHERE stored.origin = ANY(%(weaker)s::text[])
    RETURNING topic_id, recipient_id, xmax = 0 AS is_new
), history AS (
    INSERT INTO preferences_consent (app_id, recipient_id, subject, code, granted, source, origin)
    SELECT topic.app_id, recipient_id, 'topic', topic.code, true, %(source)s, %(origin)s
      FROM written JOIN preferences_topic AS topic ON topic.id = topic_id
     WHERE is_new AND %(source)s <> ''
), growth AS (
    INSERT INTO preferences_topicgrowth (topic_id, joined)
    SELECT topic_id, count(*) FROM written JOIN preferences_topic AS topic ON topic.id = topic_id
     WHERE is_new AND topic.kind = 'list' GROUP BY topic_id
)
SELECT count(*) FROM written WHERE is_new;

-- name: remove_members
-- The app's or an operator's doing, which is no opt-out: the history shows the yes as taken back.
WITH removed AS (
    DELETE FROM preferences_topicmember WHERE id = ANY(%(ids)s::bigint[])
    RETURNING topic_id, recipient_id
), history AS (
    INSERT INTO preferences_consent (app_id, recipient_id, subject, code, source, origin)
    SELECT topic.app_id, recipient_id, 'topic', topic.code, %(source)s, %(origin)s
      FROM removed JOIN preferences_topic AS topic ON topic.id = topic_id
), growth AS (
    INSERT INTO preferences_topicgrowth (topic_id, gone)
    SELECT topic_id, count(*) FROM removed JOIN preferences_topic AS topic ON topic.id = topic_id
     WHERE topic.kind = 'list' GROUP BY topic_id
)
SELECT topic_id, recipient_id FROM removed;

-- name: remove_leavers
WITH removed AS (
    DELETE FROM preferences_topicmember AS member
     USING unnest(%(topics)s::bigint[], %(recipients)s::bigint[]) AS leaver (topic_id, recipient_id)
     WHERE (member.topic_id, member.recipient_id) = (leaver.topic_id, leaver.recipient_id)
    RETURNING member.topic_id, member.recipient_id
), growth AS (
    INSERT INTO preferences_topicgrowth (topic_id, gone)
    SELECT topic_id, count(*) FROM removed JOIN preferences_topic AS topic ON topic.id = topic_id
     WHERE topic.kind = 'list' GROUP BY topic_id
)
SELECT topic_id, recipient_id FROM removed;

-- name: release_held
-- Never before the time that the send asked for. One that a worker holds is being checked anyway.
WITH released AS (
    UPDATE outbox_entry AS entry
       SET due_at = greatest(statement_timestamp(), notification.send_at),
           first_due_at = least(first_due_at, greatest(statement_timestamp(), notification.send_at))
      FROM core_notification AS notification
     WHERE notification.id = entry.notification_id AND entry.id = ANY(ARRAY(
           SELECT id FROM outbox_entry
            WHERE id = ANY(%(ids)s::bigint[]) AND status = 'pending' AND reason = 'quiet_hours'
              AND lease_token IS NULL
              FOR UPDATE SKIP LOCKED))
    RETURNING entry.channel
)
SELECT DISTINCT channel FROM released;

-- name: lock_hourly_counts
-- The update changes nothing: it takes the row's lock, in a fixed order, and returns its state.
INSERT INTO preferences_hourlycount AS counts (recipient_id, type, tenant)
SELECT recipient_id, type, tenant
  FROM json_to_recordset(%(rows)s) AS wanted (recipient_id bigint, type text, tenant text)
 ORDER BY recipient_id, type, tenant
    ON CONFLICT (recipient_id, type, tenant) DO UPDATE SET type = counts.type
RETURNING recipient_id, type, tenant, admitted::json;

-- name: store_hourly_counts
UPDATE preferences_hourlycount AS counts
   SET admitted = given.admitted
  FROM json_to_recordset(%(rows)s)
       AS given (recipient_id bigint, type text, tenant text, admitted jsonb)
 WHERE (counts.recipient_id, counts.type, counts.tenant)
     = (given.recipient_id, given.type, given.tenant);
