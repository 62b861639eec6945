GET /messages:
  response:
    items:
      - id: "81"
        notification_id: "17"
        tenant: acme
        section: system
        type: order.shipped
        title: Order 17 is on its way
        summary: null
        body: It arrives on Friday.
        body_html: null
        icon_url: null
        image_url: null
        action: {type: url, param: "https://shop.example.com/orders/17"}
        card: null
        priority: normal
        sender: null
        group: null
        related: {type: order, id: "17"}
        metadata: {}
        seen: false
        seen_at: null
        read: false
        read_at: null
        muted: false
        archived: false
        snoozed_until: null
        deleted_at: null
        sent_at: "2030-01-31T09:00:00Z"
        expires_at: null
    next_page_token: null
GET /messages/tabs:
  response:
    sections:
      - {section: system, title: System, unread_count: 1, source: notify}
      - {section: activity, title: Activity, unread_count: 0, source: notify}
    unread_count: 1
    unseen_count: 1
GET /messages/unread-count:
  response: {count: 1, unseen: 1, tenants: {acme: 1}}
POST /messages/read:
  request: {ids: ["81", "82"]}
  response: {updated: 2}
POST /messages/read-all:
  request: {section: system, q: order, undoable: true}
  response: {updated: 6, undo_token: "1896080400000000"}
POST /messages/read-all/undo:
  request: {undo_token: "1896080400000000"}
  response: {updated: 6}
POST /messages/seen-all:
  request: {tenant: acme}
  response: {updated: 1}
POST /messages/{id}/snooze:
  request: {until: "2099-01-01T09:00:00Z"}
