# Tell her in the app. If she has not read it in ten minutes, email. If that bounces, text.
#
#   notify apply examples/workflows/fallback.yaml --app default
templates:
  - code: approval
    type: approval
    variables: [request]
    locales:
      en:
        title: "{{ request }} needs your approval"
        body: "{{ request }} is waiting for you to approve it."

workflows:
  - code: approval
    name: Approval, with fallbacks
    steps:
      - name: inbox
        send: {template: approval, channels: [in_app]}
      - delay: {seconds: 600}
      - name: email
        if: not steps.inbox.read
        send: {template: approval, channels: [email]}
      # A bounce takes a while to come back.
      - if: not steps.email.skipped
        delay: {seconds: 300}
      - if: steps.email.failed
        send: {template: approval, channels: [sms]}
