POST /broadcasts:
  request:
    name: Spring sale
    command_id: spring-sale
    audience:
      scope: topic
      topic: offers
      filter: {field: attributes.plan, op: eq, value: pro}
    content: {title: Spring sale, body: A fifth off everything until Sunday.}
    channels: [in_app, email]
    local_time: "2099-03-20T09:00:00"
PATCH /broadcasts/{id}:
  request:
    rate_limit: {count: 500, per_seconds: 1}
POST /broadcasts/{id}/recall:
  request: {reason: Wrong price}
POST /broadcasts/{id}/retry-failed:
  request: {latest_template: true}
POST /broadcasts/{id}/test:
  request: {to: [editor@example.com], name: Ada}
POST /broadcasts/{id}/winner:
  request: {variant: short}
