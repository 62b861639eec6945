PATCH /app:
  request:
    locale: en
    timezone: Europe/Berlin
    default_channels: [in_app, email]
POST /app/token-secret/rotate:
  request: {grace_seconds: 3600}
POST /keys:
  request: {name: checkout, scopes: [send]}
  response:
    id: "2"
    name: checkout
    prefix: nk_example
    scopes: [send]
    expires_at: null
    created_at: "2030-01-31T09:00:00Z"
    api_key: nk_example-shown-this-once
PATCH /keys/{id}:
  request: {expires_at: "2099-01-01T00:00:00Z"}
POST /keys/{id}/rotate:
  request: {grace_seconds: 3600}
