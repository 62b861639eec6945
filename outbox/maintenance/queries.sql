-- name: find_due_work (prepared)
-- All that an idle tick costs: a probe into each of a few small indexes.
WITH apps AS (
    SELECT app.id,
           coalesce(policy.failed_retry_enabled, true) AS retries,
           coalesce(policy.sent_unconfirmed_timeout_seconds, %(unconfirmed_timeout)s) AS timeout
      FROM core_app AS app
      LEFT JOIN outbox_retrypolicy AS policy ON policy.app_id = app.id
)
SELECT EXISTS (
           SELECT FROM outbox_entry
            WHERE lease_token IS NOT NULL AND leased_until <= statement_timestamp()
       ),
       ARRAY(
           SELECT apps.id FROM apps, LATERAL (
               SELECT FROM outbox_entry
                WHERE app_id = apps.id AND status = 'failed' AND due_at <= statement_timestamp()
                ORDER BY due_at LIMIT 1
           ) AS due
            WHERE retries
       ),
       ARRAY(
           SELECT apps.id FROM apps, LATERAL (
               SELECT FROM outbox_entry
                WHERE app_id = apps.id AND status = 'sent_unconfirmed'
                  AND least(due_at, updated_at + timeout * interval '1 s') <= statement_timestamp()
                LIMIT 1
           ) AS due
       ),
       EXISTS (SELECT FROM outbox_pendingstop)
       OR EXISTS (
           SELECT FROM outbox_entry
            WHERE status IN ('pending', 'failed') AND lease_token IS NULL
              AND expires_at <= statement_timestamp()
       );
