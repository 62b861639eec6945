-- name: post_messages (prepared)
-- A time in the past is lifted to now: a message must arrive above those already listed.
INSERT INTO inbox_message
       (recipient_id, notification_id, snapshot_id, section, tenant, muted, expires_at, "values",
        search, sent_at, visible_at)
SELECT recipient_id, notification_id, snapshot_id, section, tenant, muted, expires_at, "values",
       search::tsvector,
       greatest(visible_at, statement_timestamp()), greatest(visible_at, statement_timestamp())
  FROM json_to_recordset(%(rows)s) AS new (
       recipient_id bigint, notification_id bigint, snapshot_id bigint, section text, tenant text,
       muted boolean, expires_at timestamptz, "values" jsonb, search text, visible_at timestamptz);

-- name: post_to_audience
-- {audience} is a SELECT made by the ORM.
WITH posted AS (
    INSERT INTO inbox_message
           (recipient_id, notification_id, snapshot_id, section, tenant, muted, expires_at,
            sent_at, visible_at)
    SELECT recipient_id, %(notification_id)s, snapshot_id, %(section)s, %(tenant)s,
           %(muted)s <> (recipient_id = ANY(%(except_for)s::bigint[])), %(expires_at)s,
           greatest(visible_at::timestamptz, statement_timestamp()),
           greatest(visible_at::timestamptz, statement_timestamp())
      FROM ({audience}) AS audience (recipient_id, snapshot_id, visible_at)
    RETURNING recipient_id, snapshot_id
)
SELECT snapshot_id, count(*), min(recipient_id), max(recipient_id)
  FROM posted
 GROUP BY snapshot_id;

-- name: add_to_tallies
INSERT INTO inbox_broadcast_tally AS tally
       (notification_id, snapshot_id, slot, copies, reads, seen_unread)
SELECT notification_id, snapshot_id, %(slot)s, copies, reads, seen_unread
  FROM json_to_recordset(%(rows)s)
       AS delta (notification_id bigint, snapshot_id bigint, copies int, reads int, seen_unread int)
 ORDER BY notification_id, snapshot_id
    ON CONFLICT (notification_id, snapshot_id, slot)
    DO UPDATE SET copies = tally.copies + excluded.copies, reads = tally.reads + excluded.reads,
                  seen_unread = tally.seen_unread + excluded.seen_unread;

-- name: advance_seen_marks
INSERT INTO inbox_seen_mark AS mark (app_id, recipient_id, tenant, seen_before)
SELECT %(app_id)s, %(recipient_id)s, tenant, %(seen_before)s
  FROM unnest(%(tenants)s::text[]) AS tenant
 ORDER BY tenant
    ON CONFLICT (recipient_id, tenant)
    DO UPDATE SET seen_before = greatest(mark.seen_before, excluded.seen_before);

-- name: message_version
-- An expression: a message's id, and the versions of its row, its notification and its snapshot.
-- xmin changes with each transaction that writes a row, and ctid with each write in one.
concat_ws(' ', inbox_message.id, inbox_message.xmin, inbox_message.ctid, (
    SELECT concat(header.xmin, header.ctid, snapshot.xmin, snapshot.ctid)
      FROM core_notification AS header
      JOIN core_snapshot AS snapshot
        ON snapshot.id = coalesce(header.edited_snapshot_id, inbox_message.snapshot_id)
     WHERE header.id = inbox_message.notification_id))

-- name: first_page (prepared)
-- The top of an inbox, by the conditions of MessageQuerySet.current and seen_in. One plan must
-- serve inboxes of every size: the subqueries hide the folder and the limit from the planner, so
-- that it walks message_by_folder, and OFFSET 0 keeps it from joining all withdrawn notifications.
-- The time is text, since only the last row's is used, in the page token.
SELECT {version}, recipient_id, btrim(to_json(visible_at)::text, '"'), id
  FROM inbox_message
 WHERE recipient_id = (SELECT id FROM core_recipient
                        WHERE app_id = %(app_id)s AND external_id = %(external_id)s)
   AND folder = (SELECT 'inbox')
   AND (%(tenant)s = '' OR tenant IN ('', %(tenant)s))
   AND expires_at > statement_timestamp() AND visible_at <= statement_timestamp()
   AND NOT EXISTS (
       SELECT FROM core_notification AS notification
        WHERE notification.id = inbox_message.notification_id
          AND (recalled_at IS NOT NULL OR cancelled_at IS NOT NULL)
          AND (recalled_at IS NOT NULL OR cancelled_at < inbox_message.sent_at)
       OFFSET 0)
 ORDER BY visible_at DESC, id DESC
 LIMIT (SELECT %(most)s::int);

-- name: count_few_unread (prepared)
-- count_unread for one person, found in the same statement. Its plan is made once and suits few
-- unread messages, so for a person with many it counts nothing, and says so.
WITH owner AS MATERIALIZED (
    SELECT id, (SELECT true FROM inbox_message
                 WHERE recipient_id = recipient.id
                   AND folder = 'inbox' AND read_at IS NULL AND NOT muted
                   AND expires_at > statement_timestamp()
                 ORDER BY expires_at OFFSET {few} LIMIT 1) AS has_many
      FROM core_recipient AS recipient
     WHERE app_id = %(app_id)s AND external_id = %(external_id)s
)
SELECT owner.id, owner.has_many, counted.tenant, counted.section, size, unseen, next_expiry
  FROM owner
  LEFT JOIN ({count_unread}) AS counted (id, tenant, section, size, unseen, next_expiry) ON true;

-- name: count_unread
-- By recipient, tenant and section, with the unseen among them and the next expiry. Reads
-- message_unread and notification_withdrawn. The conditions are those of MessageQuerySet.current
-- and UNREAD. A message that committed late can lie just before a mark and yet be unseen, so those
-- few rows are fetched, by message_by_folder. OFFSET 0 fixes that plan.
WITH mark AS MATERIALIZED (
    SELECT recipient_id, tenant, seen_before FROM inbox_seen_mark
     WHERE recipient_id = ANY(%(recipient_ids)s::bigint[])
), late AS MATERIALIZED (
    SELECT mark.recipient_id, message.notification_id
      FROM mark,
           LATERAL (SELECT notification_id FROM inbox_message
                     WHERE recipient_id = mark.recipient_id AND folder = 'inbox'
                       AND visible_at >= mark.seen_before - %(longest_commit)s
                       AND visible_at < mark.seen_before
                       AND tenant = mark.tenant AND seen_at IS NULL
                    OFFSET 0) AS message
)
SELECT recipient_id, tenant, section, count(*),
       count(*) FILTER (WHERE seen_before IS NULL OR visible_at >= seen_before
                           OR (recipient_id, notification_id) IN (SELECT * FROM late)),
       min(expires_at)
  FROM inbox_message AS message
  LEFT JOIN mark USING (recipient_id, tenant)
 WHERE recipient_id = ANY(%(recipient_ids)s::bigint[])
   AND folder = 'inbox' AND read_at IS NULL AND NOT muted
   AND expires_at > statement_timestamp() AND visible_at <= statement_timestamp()
   AND NOT EXISTS (
       SELECT FROM core_notification AS notification
        WHERE notification.id = message.notification_id
          AND (recalled_at IS NOT NULL OR cancelled_at IS NOT NULL)
          AND (recalled_at IS NOT NULL OR cancelled_at < message.sent_at))
 GROUP BY recipient_id, tenant, section;

-- name: search_index
-- A recipient's messages that hold words which are rare in their inbox. Shared text is found through
-- snapshot_search, which leaves out sends to one other person; if too many remain, through the
-- recipient's own notifications instead. What only their copy says is found through
-- message_personalised. MATERIALIZED and LIMIT 1 fix the plan: PostgreSQL takes any prefix for a
-- common one, and would scan.
WITH anywhere AS MATERIALIZED (
    SELECT id, notification_id FROM core_snapshot WHERE search @@ %(open_to_them)s::tsquery
), verdict AS MATERIALIZED (
    SELECT EXISTS (SELECT FROM anywhere OFFSET %(most_hits)s) AS too_many
), hit AS MATERIALIZED (
    SELECT id, notification_id FROM anywhere WHERE NOT (SELECT too_many FROM verdict)
    UNION ALL
    SELECT id, notification_id FROM core_snapshot
     WHERE (SELECT too_many FROM verdict) AND search @@ %(every_word)s::tsquery
       AND notification_id = ANY(ARRAY(
           SELECT notification_id FROM inbox_message WHERE recipient_id = %(recipient_id)s))
)
SELECT message.id
  FROM hit,
       LATERAL (SELECT id, snapshot_id FROM inbox_message
                 WHERE notification_id = hit.notification_id AND recipient_id = %(recipient_id)s
                 LIMIT 1) AS message
 WHERE hit.id = (SELECT coalesce(edited_snapshot_id, message.snapshot_id)
                   FROM core_notification WHERE id = hit.notification_id)
UNION ALL
SELECT id
  FROM inbox_message AS message
 WHERE recipient_id = %(recipient_id)s AND search @@ %(any_word)s::tsquery
   AND (SELECT (coalesce(snapshot.search, '') || message.search) @@ %(every_word)s::tsquery
          FROM core_snapshot AS snapshot
          JOIN core_notification AS notification ON notification.id = snapshot.notification_id
         WHERE snapshot.id = message.snapshot_id AND notification.edited_snapshot_id IS NULL);

-- name: find_arrivals
-- For each open stream: its recipient, their messages since a time (oldest first), and when the
-- next one comes due. Both subqueries read message_by_folder. The second spans all tenants, which
-- keeps it in the index, and at worst causes a poll that finds nothing.
SELECT coalesce(recipient.id, 0), statement_timestamp(), recent.ids, recent.times,
       (SELECT min(visible_at) FROM inbox_message
         WHERE recipient_id = recipient.id AND folder = 'inbox'
           AND visible_at > statement_timestamp())
  FROM json_to_recordset(%(streams)s)
       AS stream (number int, app_id bigint, external_id text, tenant text, since timestamptz,
                  most int)
  LEFT JOIN LATERAL (
       SELECT id FROM core_recipient
        WHERE app_id = stream.app_id AND external_id = stream.external_id
        LIMIT 1) AS recipient ON true
 CROSS JOIN LATERAL (
       SELECT coalesce(array_agg(id), '{}') AS ids, coalesce(array_agg(visible_at), '{}') AS times
         FROM (SELECT id, visible_at FROM inbox_message
                WHERE recipient_id = recipient.id AND folder = 'inbox'
                  AND (stream.tenant = '' OR tenant IN ('', stream.tenant))
                  AND visible_at >= coalesce(stream.since, statement_timestamp()) - %(overlap)s
                  AND visible_at <= statement_timestamp()
                ORDER BY visible_at, id
                LIMIT stream.most) AS message) AS recent
 ORDER BY stream.number;
