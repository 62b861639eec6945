POST /configuration:
  request:
    types:
      - {code: refund, name: Refunds, channels: [in_app, email]}
    templates:
      - code: refund-paid
        type: refund
        sample_data: {order_id: 17}
        locales:
          en: {title: "Order {{ order_id }} is refunded"}
