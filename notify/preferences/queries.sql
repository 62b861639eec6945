-- name: add_members
-- Leaves alone someone who has unsubscribed.
INSERT INTO preferences_topicmember (topic_id, recipient_id)
SELECT topic_id, recipient_id
  FROM unnest(%(topics)s::bigint[], %(recipients)s::bigint[]) AS wanted (topic_id, recipient_id)
 ORDER BY topic_id, recipient_id
    ON CONFLICT DO NOTHING;

-- name: lock_hourly_counts
-- The update changes nothing: it takes the row's lock, in a fixed order, and returns its state.
INSERT INTO preferences_hourlycount AS counts (recipient_id, type)
SELECT recipient_id, type
  FROM json_to_recordset(%(rows)s) AS wanted (recipient_id bigint, type text)
 ORDER BY recipient_id, type
    ON CONFLICT (recipient_id, type) DO UPDATE SET type = counts.type
RETURNING recipient_id, type, admitted::json;

-- name: store_hourly_counts
UPDATE preferences_hourlycount AS counts
   SET admitted = given.admitted
  FROM json_to_recordset(%(rows)s) AS given (recipient_id bigint, type text, admitted jsonb)
 WHERE counts.recipient_id = given.recipient_id AND counts.type = given.type;
