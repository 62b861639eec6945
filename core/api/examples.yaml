# One error of each status, for the OpenAPI document.
VALIDATION_ERROR:
  message: "to.0.emial: Unknown field."
  details: {to.0.emial: [Unknown field.]}
  request_id: &id 5f0c6c1e9a7b43d2a1c08e77
UNAUTHENTICATED: {message: This recipient token has expired., details: {}, request_id: *id}
PERMISSION_DENIED:
  message: This API key lacks the manage scope.
  details: {scope: manage}
  request_id: *id
NOT_FOUND: {message: Not found., details: {}, request_id: *id}
CONFLICT: {message: The account 'billing' exists already., details: {}, request_id: *id}
PAYLOAD_TOO_LARGE:
  message: The body may be at most 16777216 bytes.
  details: {}
  request_id: *id
TEMPLATE_RENDER_ERROR: {message: The data lacks the variable order., details: {}, request_id: *id}
RATE_LIMIT_EXCEEDED: {message: Too many requests., details: {retry_after: 2}, request_id: *id}
INTERNAL_ERROR: {message: Something went wrong on our side., details: {}, request_id: *id}
UNAVAILABLE:
  message: The database cannot be reached. Try again shortly.
  details: {}
  request_id: *id
