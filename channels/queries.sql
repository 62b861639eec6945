-- name: find_suppressions
-- Runs before every batch of sends, on the index suppression_once.
SELECT digest, reason FROM channels_suppression WHERE digest = ANY(%(digests)s::bytea[]);

-- name: add_suppressions
-- In the order of the unique index, so that two writers cannot deadlock.
INSERT INTO channels_suppression (app_id, channel, reason, digest, address)
SELECT %(app)s, %(channel)s, %(reason)s, digest, address
  FROM unnest(%(digests)s::bytea[], %(addresses)s::text[]) AS given (digest, address)
 ORDER BY digest
    ON CONFLICT (digest, reason) DO NOTHING;
