-- name: find_api_key (prepared)
-- Runs on every API call. The app itself comes from the cache of its revision.
SELECT key.id, coalesce(nullif(key.name, ''), key.prefix), key.scopes, app.id, app.revision
  FROM core_apikey AS key
  JOIN core_app AS app ON app.id = key.app_id
 WHERE key.digest = %(digest)s AND (key.expires_at IS NULL OR key.expires_at > now());

-- name: find_token_app (prepared)
SELECT id, revision FROM core_app WHERE code = %(code)s;
