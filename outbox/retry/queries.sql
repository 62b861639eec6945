-- name: circuit_states
SELECT account_id,
       CASE WHEN opened_at IS NULL THEN 'throttled'
            WHEN greatest(next_probe_at, throttled_until) <= statement_timestamp() THEN 'probe_due'
            WHEN early_probe_at <= statement_timestamp()
                 AND (throttled_until > statement_timestamp()) IS NOT TRUE THEN 'in_doubt'
            ELSE 'down'
       END
  FROM outbox_circuit
 WHERE opened_at IS NOT NULL OR throttled_until > statement_timestamp();

-- name: unhealthy_accounts
-- The accounts whose circuit an accepted message would change.
SELECT account_id FROM outbox_circuit
 WHERE account_id = ANY(%(ids)s::bigint[])
   AND (failures > 0 OR error <> '' OR opened_at IS NOT NULL OR EXISTS (
           SELECT FROM outbox_refusal WHERE circuit_id = account_id AND passed_at IS NULL
       ));

-- name: add_circuits
-- By way of the account table, since an account can be deleted while its last sends are in flight.
INSERT INTO outbox_circuit (account_id, failures, error, probes)
SELECT id, 0, '', 0 FROM channels_account WHERE id = ANY(%(ids)s::bigint[]) ORDER BY id
    ON CONFLICT DO NOTHING;
