POST /workflows:
  request:
    code: onboarding
    steps:
      - send: {template: welcome, channels: [in_app]}
      - delay: {seconds: 86400}
      - if: data.plan == "pro"
        send: {template: welcome, channels: [email]}
PATCH /workflows/{code}:
  request: {name: Onboarding}
POST /workflow-runs/cancel:
  request: {cancel_key: signup-17}
