POST /channel-events:
  request:
    items:
      - id: e1
        platform: onebot
        account: qq
        platform_type: notice.group_increase
        category: join
        channel_type: group
        group_id: "5"
        actor_id: "7"
  response: {counted: 1, created: 1}
