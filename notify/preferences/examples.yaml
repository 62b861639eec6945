PUT /preferences:
  request:
    quiet_hours: {start: "22:00", end: "07:00", timezone: Europe/Berlin}
    types:
      comment.added: {channels: [in_app], frequency_limit: 5}
POST /types:
  request: {code: comment.added, name: Comments, channels: [in_app], optional_channels: [email]}
PATCH /types/{code}:
  request: {section: activity}
POST /topics:
  request: {code: news, name: Product news, public: true}
PATCH /topics/{code}:
  request: {public: false}
POST /topics/{code}/subscribers: &subscribers
  request: {recipients: [u1, u2]}
PUT /topics/{code}/subscribers: *subscribers
DELETE /topics/{code}/subscribers: *subscribers
