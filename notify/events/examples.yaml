POST /events:
  request: &event
    id: trial-17-ends
    type: trial.ending
    source: billing
    data: {user_id: u1, plan: pro}
POST /rules:
  request:
    code: trial-ending
    event_type: trial.ending
    when: data.plan == "pro"
    to: data.user_id
    template: welcome
PATCH /rules/{code}:
  request: {channels: [in_app, email]}
POST /rules/{code}/test:
  request: *event
POST /sources:
  request: {code: billing, kafka_topics: [billing.events], start: latest}
PATCH /sources/{code}:
  request: {enabled: false}
POST /subscriptions:
  request:
    code: failures
    events: [notification.failed]
    url: https://shop.example.com/hooks/notify
PATCH /subscriptions/{code}:
  request: {events: [notification.sent, notification.failed]}
