POST /signups/erase:
  request: {email: visitor@example.com}
