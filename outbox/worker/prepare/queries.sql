-- name: held_notifications
-- The last look before a send.
SELECT id, recalled_at IS NOT NULL, cancelled_at IS NOT NULL
  FROM core_notification
 WHERE id = ANY(%(ids)s::bigint[]) AND coalesce(recalled_at, cancelled_at, paused_at) IS NOT NULL;

-- name: pauses
SELECT app_id, channel, account_id FROM outbox_pause WHERE app_id = ANY(%(apps)s::bigint[]);

-- name: find_webhook_addresses
SELECT recipient_id, address, id, secret,
       CASE WHEN old_secret_expires_at > statement_timestamp() THEN old_secret END,
       failing_since IS NOT NULL, disabled_at IS NOT NULL
  FROM core_address
 WHERE recipient_id = ANY(%(recipients)s::bigint[]) AND channel = 'webhook';
