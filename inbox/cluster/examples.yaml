POST /search/reindex:
  response:
    status: running
    progress: 0
    started_at: "2030-01-31T09:00:00Z"
    completed_at: "2030-01-02T14:10:00Z"
GET /search/reindex:
  response:
    status: completed
    progress: 1
    started_at: null
    completed_at: "2030-01-31T09:02:00Z"
