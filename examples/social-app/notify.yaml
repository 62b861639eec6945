# The message centre of a voice-room app. See README.md for the events.
#   notify apply examples/social-app/notify.yaml --app social

app:
  name: Social
  default_channels: [in_app, push]
  sections:
    # Chats between users live in Tencent IM. Notify lists the tab and keeps no messages for it.
    - {code: user, titles: {en: Chats, zh: 私信}, source: tencent_im}
    - {code: system, titles: {en: System, zh: 系统}}
    - {code: activity, titles: {en: Activity, zh: 活动}}
  # Without `url`, no message can lead out of the app.
  actions: [wallet, profile, room, campaign]
  profile_attributes: [level]

types:
  - {code: wallet, name: Wallet, section: system, mandatory: true}
  - {code: account, name: Account, section: system, mandatory: true}
  - {code: room, name: Rooms, section: activity}
  - {code: campaign, name: Campaigns, section: activity}

templates:
  - code: wallet-recharged
    type: wallet
    variables: [coins, balance, transaction_id]
    locales:
      en:
        title: "{{ coins | number }} coins added"
        body: Your balance is {{ balance | number }} coins.
        action: &transaction {type: wallet, param: "{{ transaction_id }}"}
      zh:
        title: "{{ coins | number }} 金币已到账"
        body: 当前余额 {{ balance | number }} 金币。
        action: *transaction

  - code: wallet-withdrawal
    type: wallet
    variables: [approved, amount, currency, transaction_id]
    locales:
      en:
        title: Withdrawal {{ "approved" if approved else "declined" }}
        body: >-
          {{ amount | currency(currency) }}
          {{ "is on its way to you" if approved else "is back in your wallet" }}.
        action: *transaction
      zh:
        title: 提现{{ "已通过" if approved else "未通过" }}
        body: '{{ amount | currency(currency) }} {{ "正在转出" if approved else "已退回钱包" }}。'
        action: *transaction

  - code: account-welcome
    type: account
    locales:
      en:
        title: Welcome aboard
        body: Add a photo, so that friends can find you.
        action: &own_profile {type: profile, param: "{{ recipient.id }}"}
      zh:
        title: 欢迎加入
        body: 上传头像，让朋友更容易找到你。
        action: *own_profile

  - code: account-restricted
    type: account
    variables: [until, reason]
    locales:
      en:
        title: Your account is restricted
        body: "Until {{ until | datetime }}. Reason: {{ reason }}"
        action: *own_profile
      zh:
        title: 你的账号已被限制
        body: 限制至 {{ until | datetime }}。原因：{{ reason }}
        action: *own_profile

  - code: room-invited
    type: room
    variables: [inviter_name, room_name, room_id]
    locales:
      en:
        title: "{{ inviter_name }} invites you to {{ room_name }}"
        action: &room {type: room, param: "{{ room_id }}"}
      zh:
        title: "{{ inviter_name }} 邀请你加入「{{ room_name }}」"
        action: *room

  - code: room-live
    type: room
    variables: [room_name, room_id]
    locales:
      en: {title: "{{ room_name }} is live", action: *room}
      zh: {title: "「{{ room_name }}」开播了", action: *room}

  - code: campaign
    type: campaign
    variables: [campaign_id, title, text]
    locales:
      en:
        title: "{{ title }}"
        body: "{{ text }}"
        action: {type: campaign, param: "{{ campaign_id }}"}

rules:
  - code: keep-profile
    event_type: account.*
    when: type in ["account.created", "account.updated"]
    action: upsert_recipient
    to: data.user_id
    fields:
      name: data.nickname
      avatar_url: data.avatar_url
      locale: data.locale
      region: data.region
      attributes.level: data.level
  - {code: welcome, event_type: account.created, to: data.user_id, template: account-welcome}
  - code: restricted
    event_type: account.restricted
    to: data.user_id
    template: account-restricted
    priority: high

  - code: recharged
    event_type: wallet.recharged
    to: data.user_id
    template: wallet-recharged
    related: &about_transaction {type: "'transaction'", id: data.transaction_id}
  - code: withdrawal
    event_type: wallet.withdrawal_reviewed
    to: data.user_id
    template: wallet-withdrawal
    related: *about_transaction

  - code: follow-room
    event_type: room.followed
    action: subscribe
    to: data.user_id
    topic: &followers "'room-' ~ data.room_id"
  - code: unfollow-room
    event_type: room.unfollowed
    action: unsubscribe
    to: data.user_id
    topic: *followers
  - code: room-invited
    event_type: room.invited
    to: data.invitee_ids
    sender: data.inviter_id
    template: room-invited
  - code: room-live
    event_type: room.went_live
    topic: *followers
    template: room-live
    expires_at: data.ends_at

  - code: regional-campaign
    event_type: campaign.launched
    audience: '{"scope": "region", "region": data.regions}'
    template: campaign
    priority: low
    group: "'campaign-' ~ data.campaign_id"
    expires_at: data.ends_at
