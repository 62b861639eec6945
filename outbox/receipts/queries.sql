-- name: store_receipted
-- The caller holds these rows' locks.
UPDATE outbox_entry AS entry
   SET status = news.status, reason = news.reason, last_error = news.last_error,
       error_class = news.error_class, channel_msg_id = news.channel_msg_id,
       sent_at = news.sent_at, delivered_at = news.delivered_at,
       opened_at = news.opened_at, clicked_at = news.clicked_at,
       version = entry.version + 1, updated_at = statement_timestamp()
  FROM json_populate_recordset(NULL::outbox_entry, %(rows)s) AS news
 WHERE entry.id = news.id AND entry.id = ANY(%(ids)s::bigint[]);
