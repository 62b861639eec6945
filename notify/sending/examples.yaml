POST /notifications:
  request:
    to: [{id: u1, name: Ada, email: ada@example.com}, u2]
    type: order.shipped
    content: &content {title: Order 17 is on its way, body: It arrives on Friday.}
    channels: [in_app, email]
    group: order-17
  response:
    id: "17"
    status: pending
    type: order.shipped
    tenant: null
    section: system
    priority: normal
    durability: required
    channels: [in_app, email]
    mandatory: false
    sensitive: false
    content: *content
    template: null
    template_version: null
    workflow: null
    data: null
    payload: null
    counts:
      inbox: 1
      seen: 0
      read: 0
      pending: 1
      sent: 0
      delivered: 0
      failed: 0
      sent_unconfirmed: 0
      suppressed: 0
      cancelled: 0
      dead: 0
    skipped: [{recipient: u2, reason: unknown}]
    entries: [{id: "301", recipient: u1, channel: email, status: pending, reason: null}]
    group: order-17
    sender: null
    related: null
    session_id: null
    producer: api
    event_id: null
    event_type: null
    metadata: {}
    send_at: null
    expires_at: null
    recalled_at: null
    recall_reason: null
    created_at: "2030-01-31T09:00:00Z"
POST /notifications/batch:
  request:
    items:
      - {to: u1, template: welcome, data: {plan: pro}}
      - {to: u2, template: welcom, data: {plan: free}}
  response:
    ids: ["18", null]
    failed: [{index: 1, code: TEMPLATE_NOT_FOUND, message: There is no active template 'welcom'.}]
PATCH /notifications/{id}:
  request:
    content: {title: Order 17 is on its way, body: It arrives on Monday.}
POST /notifications/{id}/recall:
  request: {reason: Sent to the wrong person}
  response: {recalled: 1, cancelled: 1, already_sent: 0}
POST /notifications/{id}/retry-failed:
  request: {latest_template: true}
POST /notifications/recall:
  request: {group: order-17, reason: The order was cancelled}
