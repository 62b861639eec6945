POST /templates:
  request:
    code: welcome
    status: active
    variables: [plan]
    locales:
      en: {title: "Welcome, {{ recipient.name }}", body: "You are on the {{ plan }} plan."}
      zh-CN: {title: "欢迎，{{ recipient.name }}", body: "您的套餐是 {{ plan }}。"}
PATCH /templates/{code}:
  request: {channels: [in_app, email]}
POST /templates/{code}/publish:
  request: {version: 1}
POST /templates/{code}/render:
  request:
    data: {plan: pro}
    recipient: {name: Ada}
POST /layouts:
  request: {code: plain, html: "<h1>{{ subject }}</h1>{{ content }}"}
PATCH /layouts/{code}:
  request: {name: Plain}
